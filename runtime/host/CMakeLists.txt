target_sources(proteus_objects PRIVATE Debugger.cpp HostFunction.cpp
               LoadedObject.cpp)
