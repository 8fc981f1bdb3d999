proteus_add_compiler_part(analysis
  USES format
  SOURCES
    Accesses.cpp
    Behavior.cpp
    KnownMemory.cpp
    MathCalls.cpp
    Offsets.cpp
    ParameterUses.cpp
    RegisterLimits.cpp
    Waits.cpp)
