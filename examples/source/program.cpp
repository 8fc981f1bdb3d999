// Compiles a kernel template with NVRTC, through the disk cache, and launches
// it.
//
//   c++ -std=c++17 program.cpp -IPREFIX/include -LPREFIX/lib -lproteus
//       -I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcudart

#include <proteus/Program.h>

#include <cuda_runtime.h>
#include <iostream>

int main() try {
  proteus::ProgramOptions Options;
  Options.DefineMacro = {{"FACTOR", "3"}};
  proteus::Program Source("template <typename T> __global__ void scale(T "
                          "*Data) { Data[threadIdx.x] *= FACTOR; }",
                          proteus::SourceKind::Cpp, Options);

  proteus::FileProgramCache Cache;
  proteus::Kernel Scale =
      Source.compile(proteus::ObjectKind::Cubin, {"scale<float>"}, Cache)
          .getKernel("scale<float>");

  float Values[] = {1, 2, 3, 4};
  float *Data = nullptr;
  cudaMalloc(&Data, sizeof Values);
  cudaMemcpy(Data, Values, sizeof Values, cudaMemcpyHostToDevice);
  if (cudaError_t Result = Scale.launch(1, 4, 0, nullptr, Data)) {
    std::cerr << cudaGetErrorString(Result) << '\n';
    return 1;
  }
  cudaMemcpy(Values, Data, sizeof Values, cudaMemcpyDeviceToHost);
  cudaFree(Data);
  for (float Value : Values)
    std::cout << Value << ' ';
  std::cout << '\n';
} catch (const proteus::Error &Failure) {
  std::cerr << Failure.what() << '\n';
  return 1;
}
