proteus_add_part(driver
  USES support
  WITH_CUDA
    Driver.cpp)
