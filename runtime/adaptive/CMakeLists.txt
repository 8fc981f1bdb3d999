target_sources(proteus_objects PRIVATE Background.cpp Record.cpp Trials.cpp
               Watcher.cpp)
