proteus_add_part(launch
  USES support format report driver compile policy
  SOURCES
    Overlap.cpp
  WITH_CUDA
    AnnotatedKernel.cpp
    AutoSelector.cpp
    Context.cpp
    Graphs.cpp
    LaunchFacts.cpp
    LaunchPlan.cpp
    Original.cpp
    PlanCache.cpp
    Planner.cpp
    Registry.cpp
    Timeline.cpp
    Tuner.cpp
    Variant.cpp)
