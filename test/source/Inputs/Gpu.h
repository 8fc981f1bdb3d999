#ifndef PROTEUS_TEST_GPU_H
#define PROTEUS_TEST_GPU_H

#include "Cases.h"

#include <cuda_runtime.h>

/// One value in device memory.
template <typename T> class Cell {
public:
  explicit Cell(T Value = {}) {
    EXPECT(cudaMalloc(&Address, sizeof(T)) == cudaSuccess);
    EXPECT(cudaMemcpy(Address, &Value, sizeof(T), cudaMemcpyDefault) ==
           cudaSuccess);
  }
  Cell(const Cell &) = delete;
  Cell &operator=(const Cell &) = delete;
  ~Cell() { cudaFree(Address); }

  T *address() const { return Address; }
  T read() const {
    T Value{};
    EXPECT(cudaDeviceSynchronize() == cudaSuccess);
    EXPECT(cudaMemcpy(&Value, Address, sizeof(T), cudaMemcpyDefault) ==
           cudaSuccess);
    return Value;
  }

private:
  T *Address = nullptr;
};

#endif
