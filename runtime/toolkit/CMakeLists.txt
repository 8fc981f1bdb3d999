proteus_add_part(toolkit
  USES support
  SOURCES
    JitLink.cpp
    PrintedText.cpp
    SharedLibrary.cpp
    Toolkit.cpp)
