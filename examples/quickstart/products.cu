// Multiplies many small matrices whose size is known only at run time, one
// product for each thread. The annotation makes that size a constant, and
// Proteus sees at launch that the three buffers are aligned and apart.
//
//   products [SIZE]

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

__global__ __attribute__((annotate("jit", "N"))) void
multiply(int N, int Count, const float *A, const float *B, float *C) {
  const int M = blockIdx.x * blockDim.x + threadIdx.x;
  if (M >= Count)
    return;
  const int First = M * N * N;
  for (int I = 0; I < N; ++I)
    for (int J = 0; J < N; ++J) {
      float Sum = 0;
      for (int K = 0; K < N; ++K)
        Sum += A[First + I * N + K] * B[First + K * N + J];
      C[First + I * N + J] = Sum;
    }
}

static void check(cudaError_t Status) {
  if (Status != cudaSuccess) {
    std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(Status));
    std::exit(1);
  }
}

int main(int Argc, char **Argv) {
  const int N = Argc > 1 ? std::strtol(Argv[1], nullptr, 10) : 4;
  const int Count = 1 << 20, Block = 128, Repeats = 100;
  std::vector<float> Host(size_t{Count} * N * N);
  const size_t Bytes = Host.size() * sizeof(float);
  for (size_t I = 0; I < Host.size(); ++I)
    Host[I] = I % 7;

  float *A, *B, *C;
  for (float **Buffer : {&A, &B, &C}) {
    check(cudaMalloc(Buffer, Bytes));
    check(cudaMemcpy(*Buffer, Host.data(), Bytes, cudaMemcpyHostToDevice));
  }

  // The first launch compiles the variant, or loads it from .proteus.
  multiply<<<Count / Block, Block>>>(N, Count, A, B, C);
  check(cudaDeviceSynchronize());

  const auto Start = std::chrono::steady_clock::now();
  for (int R = 0; R < Repeats; ++R)
    multiply<<<Count / Block, Block>>>(N, Count, A, B, C);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::milli> Elapsed =
      std::chrono::steady_clock::now() - Start;

  check(cudaMemcpy(Host.data(), C, Bytes, cudaMemcpyDeviceToHost));
  std::printf("%.4f ms a launch, checksum %.0f\n", Elapsed.count() / Repeats,
              std::accumulate(Host.begin(), Host.end(), 0.0));
  for (float *Buffer : {A, B, C})
    check(cudaFree(Buffer));
}
