proteus_add_part(host
  USES support format compile
  SOURCES
    Debugger.cpp
    HostFunction.cpp
    LoadedObject.cpp
    UnwindTable.cpp)
