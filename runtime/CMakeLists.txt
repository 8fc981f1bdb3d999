file(GLOB_RECURSE identity_sources CONFIGURE_DEPENDS *.cpp *.h)
add_custom_command(
  OUTPUT Version.cpp
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${identity_sources}"
          -DSALT=${LLVM_PACKAGE_VERSION}-${PROTEUS_CUDA_MAJOR}
          -DVERSION=${PROJECT_VERSION} -DOUTPUT=Version.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/BuildId.cmake
  DEPENDS ${identity_sources} cmake/BuildId.cmake
  COMMENT "Computing the build identity"
  VERBATIM)

# What the pass, the runtime and the compiler helper exchange.
add_library(proteus_format STATIC format/Names.cpp format/Payload.cpp format/Request.cpp
            ${CMAKE_CURRENT_BINARY_DIR}/Version.cpp)
target_include_directories(proteus_format PUBLIC . ${PROJECT_SOURCE_DIR}/include)

# The runtime, shared by libproteus.so and the proteus command. Each folder adds
# its own sources.
add_library(proteus_objects OBJECT Runtime.cpp)
target_link_libraries(proteus_objects PUBLIC proteus_format proteus_support
                      proteus_cuda Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(support)
add_subdirectory(cache)
add_subdirectory(core)
add_subdirectory(adaptive)
add_subdirectory(host)
add_subdirectory(cuda)
add_subdirectory(source)

add_library(proteus SHARED Entry.cpp)
add_library(proteus::proteus ALIAS proteus)
target_link_libraries(proteus PRIVATE proteus_objects)
target_include_directories(proteus INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# nodelete: variants and exit handlers outlive the library that loaded us.
target_link_options(proteus PRIVATE LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(proteus PROPERTIES
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
install(TARGETS proteus EXPORT proteus LIBRARY DESTINATION lib)

if(PROTEUS_CUDA_MAJOR)
  target_sources(proteus PRIVATE cuda/Entry.cpp)
else()
  target_sources(proteus PRIVATE cuda/HostOnlyEntry.cpp)
endif()

add_subdirectory(compiler)
add_subdirectory(tool)
