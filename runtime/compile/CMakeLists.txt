proteus_add_part(compile
  USES support format toolkit cache report
  SOURCES
    Background.cpp
    Compilation.cpp
    Compiler.cpp
    Helper.cpp
    HelperProcess.cpp
    PassPlugins.cpp
    PlannedCompiles.cpp
    Services.cpp)
