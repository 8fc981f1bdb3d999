// Multiplies many small matrices whose size is known only at run time. The
// annotation makes that size a constant, so the loops unroll and vectorize.
//
//   products [SIZE]

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

__attribute__((annotate("jit", "N"))) void multiply(int N, int Count,
                                                    const float *__restrict A,
                                                    const float *__restrict B,
                                                    float *__restrict C) {
  for (int M = 0; M < Count; ++M, A += N * N, B += N * N, C += N * N)
    for (int I = 0; I < N; ++I)
      for (int J = 0; J < N; ++J) {
        float Sum = 0;
        for (int K = 0; K < N; ++K)
          Sum += A[I * N + K] * B[K * N + J];
        C[I * N + J] = Sum;
      }
}

int main(int Argc, char **Argv) {
  const int N = Argc > 1 ? std::strtol(Argv[1], nullptr, 10) : 8;
  const int Count = 512, Repeats = 500;
  std::vector<float> A(Count * N * N), B(A.size()), C(A.size());
  for (size_t I = 0; I < A.size(); ++I) {
    A[I] = I % 7;
    B[I] = I % 5;
  }

  // The first call compiles the variant, or loads it from .proteus.
  multiply(N, Count, A.data(), B.data(), C.data());

  const auto Start = std::chrono::steady_clock::now();
  for (int R = 0; R < Repeats; ++R)
    multiply(N, Count, A.data(), B.data(), C.data());
  const std::chrono::duration<double, std::milli> Elapsed =
      std::chrono::steady_clock::now() - Start;

  std::printf("%.4f ms a call, checksum %.0f\n", Elapsed.count() / Repeats,
              std::accumulate(C.begin(), C.end(), 0.0));
}
