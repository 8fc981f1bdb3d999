# Installed as cmake/ProteusFunctions.cmake, for projects that include it from
# there to get add_proteus.

include(${CMAKE_CURRENT_LIST_DIR}/../lib/cmake/proteus/proteusConfig.cmake)
