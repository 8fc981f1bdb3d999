target_sources(proteus_objects PRIVATE Background.cpp)
