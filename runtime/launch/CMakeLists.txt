proteus_add_part(launch
  USES support format report driver compile policy
  SOURCES
    Overlap.cpp
  WITH_CUDA
    AutoSelector.cpp
    Context.cpp
    Graphs.cpp
    Kernel.cpp
    Original.cpp
    RecentLaunches.cpp
    Registry.cpp
    Specializer.cpp
    Stopwatch.cpp
    Tuner.cpp
    Variant.cpp)
