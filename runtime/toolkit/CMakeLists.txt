proteus_add_part(toolkit
  USES support
  SOURCES
    Toolkit.cpp)
