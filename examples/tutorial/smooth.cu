// An ordinary CUDA program, which knows nothing of Proteus. It smooths a field
// that wraps around at its edges, and damps it a little after each step.
//
//   smooth [RADIUS]

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

__global__ void average(int Size, int Radius, const float *In, float *Out) {
  const int X = blockIdx.x * blockDim.x + threadIdx.x, Y = blockIdx.y;
  float Sum = 0;
  for (int Down = -Radius; Down <= Radius; ++Down)
    for (int Right = -Radius; Right <= Radius; ++Right)
      Sum += In[(Y + Down + Size) % Size * Size + (X + Right + Size) % Size];
  Out[Y * Size + X] = Sum / ((2 * Radius + 1) * (2 * Radius + 1));
}

__global__ void damp(float Factor, float *Field) {
  Field[blockIdx.x * blockDim.x + threadIdx.x] *= Factor;
}

int main(int Argc, char **Argv) {
  const int Radius = Argc > 1 ? std::strtol(Argv[1], nullptr, 10) : 2;
  const int Size = 4096, Block = 256, Steps = 2000;
  std::vector<float> Field(size_t{Size} * Size);
  const size_t Bytes = Field.size() * sizeof(float);
  for (size_t I = 0; I < Field.size(); ++I)
    Field[I] = I % 7;

  float *In = nullptr, *Out = nullptr;
  cudaMalloc(&In, Bytes);
  cudaMalloc(&Out, Bytes);
  cudaMemcpy(In, Field.data(), Bytes, cudaMemcpyHostToDevice);
  for (int Step = 0; Step < Steps; ++Step) {
    average<<<dim3(Size / Block, Size), Block>>>(Size, Radius, In, Out);
    damp<<<Size * Size / Block, Block>>>(0.999F, Out);
    std::swap(In, Out);
  }
  cudaMemcpy(Field.data(), In, Bytes, cudaMemcpyDeviceToHost);
  if (cudaError_t Error = cudaGetLastError()) {
    std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(Error));
    return 1;
  }
  std::printf("mean %.5f\n",
              std::accumulate(Field.begin(), Field.end(), 0.0) / Field.size());
}
