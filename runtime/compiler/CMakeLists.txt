add_executable(proteus-compiler
  Addresses.cpp
  Alignment.cpp
  Assemble.cpp
  BindGlobals.cpp
  CommandLine.cpp
  ConstantBank.cpp
  Divide.cpp
  HostCode.cpp
  HostMath.cpp
  Job.cpp
  KernelCode.cpp
  LaunchShape.cpp
  Libdevice.cpp
  Main.cpp
  Math.cpp
  Offsets.cpp
  OpenMP.cpp
  Optimizer.cpp
  Pointers.cpp
  Registers.cpp
  SharedArrays.cpp
  Specialize.cpp
  Survey.cpp
  Unroll.cpp)
add_executable(proteus::proteus-compiler ALIAS proteus-compiler)
target_link_libraries(proteus-compiler PRIVATE proteus_format proteus_toolkit
                      proteus_llvm LLVM)
target_precompile_headers(proteus-compiler PRIVATE
  <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/PatternMatch.h>
  <llvm/Passes/PassBuilder.h> <llvm/Target/TargetMachine.h>)
set_target_properties(proteus-compiler PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS proteus-compiler EXPORT proteus RUNTIME DESTINATION libexec)
