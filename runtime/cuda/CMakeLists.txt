target_sources(proteus_objects PRIVATE Toolkit.cpp)
if(PROTEUS_CUDA_MAJOR)
  target_sources(proteus_objects PRIVATE Driver.cpp)
endif()
