add_library(proteus_support STATIC Expected.h)
set_target_properties(proteus_support PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(proteus_support PUBLIC proteus_format Threads::Threads
                      ${CMAKE_DL_LIBS})
