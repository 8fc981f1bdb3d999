proteus_add_compiler_part(ptx
  USES support format toolkit
  SOURCES
    Assemble.cpp
    EarlyStart.cpp
    Registers.cpp)
