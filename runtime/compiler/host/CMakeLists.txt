proteus_add_compiler_part(host
  USES format compiler_transforms
  SOURCES
    HostMath.cpp
    OpenMP.cpp
    Parameters.cpp
    Retarget.cpp)
