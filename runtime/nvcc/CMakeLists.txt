if(NOT PROTEUS_CUDA_MAJOR)
  return()
endif()

add_custom_command(
  OUTPUT Options.inc
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-tblgen -gen-opt-parser-defs
          -I ${LLVM_INCLUDE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/Options.td
          -o Options.inc
  DEPENDS Options.td
  VERBATIM)

add_executable(proteus-nvcc
  ClangFlags.cpp
  Command.cpp
  Dependencies.cpp
  Invocation.cpp
  Main.cpp
  Options.inc
  Plan.cpp
  SourceCompiler.cpp
  Tools.cpp)
target_include_directories(proteus-nvcc SYSTEM PRIVATE
                           ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(proteus-nvcc PRIVATE proteus_toolkit proteus_llvm LLVM)
target_precompile_headers(proteus-nvcc PRIVATE
  $<TARGET_PROPERTY:proteus_headers,PRECOMPILE_HEADERS>)
set_target_properties(proteus-nvcc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS proteus-nvcc RUNTIME DESTINATION bin)

# lib/proteus/bin goes on PATH for builds that call nvcc by its name.
set(private ${PROJECT_BINARY_DIR}/lib/proteus)
file(MAKE_DIRECTORY ${private}/bin)
file(CREATE_LINK ../../../bin/proteus-nvcc ${private}/bin/nvcc SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/dialect ${private}/dialect SYMBOLIC)
install(DIRECTORY ${private}/bin dialect DESTINATION lib/proteus)
