proteus_add_compiler_part(ptx
  USES support format toolkit compiler_analysis
  SOURCES
    Assemble.cpp
    EarlyStart.cpp
    Registers.cpp)
