target_sources(proteus_objects PRIVATE
  # Shared by the two APIs.
  Dependencies.cpp Error.cpp Image.cpp Kernel.cpp ModuleRecord.cpp
  ObjectCode.cpp SharedLibrary.cpp SourceText.cpp
  # The Program API.
  Flags.cpp JitLink.cpp Link.cpp Linker.cpp Nvrtc.cpp Nvvm.cpp Program.cpp
  ProgramCache.cpp ProgramKey.cpp Validate.cpp
  # Source modules.
  CppBuild.cpp CppCommand.cpp CppJitModule.cpp CppModule.cpp Instance.cpp
  LLVMIRJitModule.cpp Module.cpp Wrapper.cpp)
if(PROTEUS_CUDA_MAJOR)
  target_sources(proteus_objects PRIVATE Device.cpp DriverLink.cpp)
else()
  target_sources(proteus_objects PRIVATE NoDevice.cpp)
endif()
