target_sources(proteus_objects PRIVATE Arguments.cpp Compilation.cpp Compiler.cpp
               Count.cpp Detach.cpp Detour.cpp Fork.cpp Helper.cpp Report.cpp)
