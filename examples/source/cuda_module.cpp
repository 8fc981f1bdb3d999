// Uses a GPU from a program that is built with no CUDA at all.
//
//   c++ -std=c++17 cuda_module.cpp -IPREFIX/include -LPREFIX/lib -lproteus
//   CUDA_HOME=/usr/local/cuda ./a.out

#include <proteus/CppJitModule.h>

#include <iostream>

int main() try {
  proteus::CppJitModule Module{"host_cuda", R"(
    __device__ int Total;
    __global__ void addSquare() { atomicAdd(&Total, threadIdx.x * threadIdx.x); }

    extern "C" int sumOfSquares(int Count) {
      addSquare<<<1, Count>>>();
      int Result = -1;
      cudaMemcpyFromSymbol(&Result, Total, sizeof Result);
      return Result;
    })"};
  std::cout << "the squares below 100 sum to "
            << Module.getFunction<int(int)>("sumOfSquares").run(100) << '\n';
} catch (const proteus::Error &Failure) {
  std::cerr << Failure.what() << '\n';
  return 1;
}
