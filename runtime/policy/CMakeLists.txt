proteus_add_part(policy
  USES support format cache
  SOURCES
    Record.cpp
    Trials.cpp
    TunedKernels.cpp
    Watcher.cpp)
