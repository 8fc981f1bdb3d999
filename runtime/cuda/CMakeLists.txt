target_sources(proteus_objects PRIVATE Overlap.cpp Toolkit.cpp TunedKernels.cpp)
if(PROTEUS_CUDA_MAJOR)
  target_sources(proteus_objects PRIVATE AutoSelector.cpp Context.cpp Driver.cpp
                 Graphs.cpp Kernel.cpp Original.cpp RecentLaunches.cpp Registry.cpp
                 Specializer.cpp Stopwatch.cpp Tuner.cpp Variant.cpp)
endif()
