target_sources(proteus_objects PRIVATE Arguments.cpp Compilation.cpp Compiler.cpp
               Count.cpp Detour.cpp Fork.cpp Helper.cpp Install.cpp Report.cpp)
