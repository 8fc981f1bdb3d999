add_library(proteus_support STATIC Digest.cpp Files.cpp Json.cpp Log.cpp
            Options.cpp Subprocess.cpp Text.cpp TimeTrace.cpp)
target_link_libraries(proteus_support PUBLIC proteus_format Threads::Threads
                      ${CMAKE_DL_LIBS})
