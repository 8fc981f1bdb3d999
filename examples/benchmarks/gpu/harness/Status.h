#ifndef BENCH_STATUS_H
#define BENCH_STATUS_H

#include <cuda_runtime.h>
#include <stdexcept>
#include <string>

namespace bench {

inline void require(cudaError_t Status, const std::string &Doing) {
  if (Status != cudaSuccess)
    throw std::runtime_error(Doing + ": " + cudaGetErrorString(Status));
}

} // namespace bench

#endif
