file(GLOB_RECURSE identity_sources CONFIGURE_DEPENDS *.cpp *.def *.h)
add_custom_command(
  OUTPUT Version.cpp
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${identity_sources}"
          -DSALT=${LLVM_PACKAGE_VERSION}-${PROTEUS_CUDA_MAJOR}
          -DVERSION=${PROJECT_VERSION} -DOUTPUT=Version.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/BuildId.cmake
  DEPENDS ${identity_sources} cmake/BuildId.cmake
  COMMENT "Computing the build identity"
  VERBATIM)

add_library(proteus_version STATIC ${CMAKE_CURRENT_BINARY_DIR}/Version.cpp)
target_include_directories(proteus_version PRIVATE common)

# The default of PROTEUS_BATCH, which the boundary and the runtime both read.
set(batch_default 1)

include(cmake/Parts.cmake)
foreach(folder IN ITEMS
    common/support common/format common/toolkit common/cache common/ptx
    process compiler
    commands/compare commands/nvcc commands/tool)
  add_subdirectory(${folder})
endforeach()
