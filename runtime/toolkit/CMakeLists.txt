proteus_add_part(toolkit
  USES support
  SOURCES
    Confinement.cpp
    JitLink.cpp
    SharedLibrary.cpp
    Toolkit.cpp)
