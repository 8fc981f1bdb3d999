proteus_add_part(report
  USES support format
  SOURCES
    Report.cpp)
