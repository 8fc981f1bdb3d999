proteus_add_compiler_part(analysis
  USES format
  SOURCES
    Accesses.cpp
    Behavior.cpp
    Independence.cpp
    KnownMemory.cpp
    MathCalls.cpp
    Offsets.cpp
    ParameterUses.cpp
    RegisterLimits.cpp
    ThreadIndexes.cpp
    ThreadTraits.cpp
    Waits.cpp)
