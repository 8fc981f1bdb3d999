// The host time of a warm launch. This file is linked in twice, once built with
// BENCH_BASELINE and no plugin, so that one process times both kinds of launch.

#include "../harness/Kernel.h"

constexpr int Threads = 32, Rows = 1000;

namespace plain {
void launchFew(float *const *P);
void launchMany(float *const *P);
void launchMoving(float *const *P);
void launchLarge(float *const *P);
} // namespace plain

#ifdef BENCH_BASELINE
#define THIS_BUILD plain
#else
#define THIS_BUILD measured
#endif

namespace THIS_BUILD {

KERNEL(1) void few(int N, const float *In, float *Out) {
  for (int I = threadIdx.x; I < N; I += blockDim.x)
    Out[I] = In[I] + 1;
}

KERNEL(1)
void many(int N, const float *A, const float *B, const float *C, const float *D,
          const float *E, const float *F, const float *G, const float *H,
          const float *J, const float *K, const float *L, const float *M,
          float *W, float *X, float *Y, float *Z) {
  for (int I = threadIdx.x; I < N; I += blockDim.x) {
    W[I] = A[I] + B[I] + C[I];
    X[I] = D[I] + E[I] + F[I];
    Y[I] = G[I] + H[I] + J[I];
    Z[I] = K[I] + L[I] + M[I];
  }
}

KERNEL(1) void moving(int N, const float *In, float *Out) {
  for (int I = threadIdx.x; I < N; I += blockDim.x)
    Out[I] = In[I] + 2;
}

KERNEL(1)
void large(int N, const float *In, float *W, float *X, float *Y, float *Z) {
  for (int I = threadIdx.x; I < N; I += blockDim.x)
    W[I] = X[I] = Y[I] = Z[I] = In[I];
}

void launchFew(float *const *P) { few<<<1, Threads>>>(Threads, P[0], P[1]); }

void launchMany(float *const *P) {
  many<<<1, Threads>>>(Threads, P[0], P[1], P[2], P[3], P[4], P[5], P[6], P[7],
                       P[8], P[9], P[10], P[11], P[12], P[13], P[14], P[15]);
}

void launchMoving(float *const *P) {
  static int Row;
  Row = (Row + 1) % Rows;
  moving<<<1, Threads>>>(Threads, P[0], P[1] + Row * Threads);
}

void launchLarge(float *const *P) {
  large<<<1, Threads>>>(Threads, P[0], P[1], P[2], P[3], P[4]);
}

} // namespace THIS_BUILD

#ifndef BENCH_BASELINE
static void compare(bench::Trial &Trial, void (*Plain)(float *const *),
                    void (*Measured)(float *const *), size_t Length = Threads) {
  float *Buffers[16];
  for (float *&Buffer : Buffers)
    Buffer = Trial.input<float>(Length, 0, 1);
  Trial.compareHostTime([&] { Plain(Buffers); }, [&] { Measured(Buffers); });
}

BENCHMARK(few) { compare(Trial, plain::launchFew, measured::launchFew); }
BENCHMARK(many) { compare(Trial, plain::launchMany, measured::launchMany); }
BENCHMARK(moving) {
  compare(Trial, plain::launchMoving, measured::launchMoving, Rows * Threads);
}
BENCHMARK(large) {
  compare(Trial, plain::launchLarge, measured::launchLarge, 1 << 20);
}
#endif
