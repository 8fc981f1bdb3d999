// Operations that C++ leaves undefined and the GPU does not give the same bits
// in a variant, whether their operands are fixed or only follow from fixed
// ones. Each kernel has a twin without an annotation.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: env PROTEUS_MAX_VARIANTS=200 %run ./program | FileCheck %s
// RUN: env PROTEUS_MAX_VARIANTS=200 PROTEUS_OPT_LEVEL=0 %run ./program | FileCheck %s
// CHECK-NOT: fallback:
// CHECK-COUNT-10: report: {{.*}} calls=[[N:[0-9]+]] specialized=[[N]] variants
// CHECK-NOT: fallback:

#include "Inputs/Gpu.h"

#include <cfloat>
#include <climits>
#include <cmath>

using Word = unsigned long long;
constexpr int Threads = 4, Results = 48;

template <typename T> struct Divide {
  static __device__ void run(T A, T B, Word *Out) {
    T Own = T(threadIdx.x);
    T All[] = {A / B,         A % B,
               Own / B,       Own % B,
               A / Own,       (A + Own) / (B - Own),
               Own / (A - B), Own + Own / B * A};
    for (T Value : All)
      *Out++ = Word(Value);
  }
};

template <typename T> struct Shift {
  static __device__ void run(T A, T B, Word *Out) {
    T Own = T(threadIdx.x) - 2;
    T All[] = {A << B,
               A >> B,
               Own << B,
               Own >> B,
               T(1) << (B + Own),
               Own << (blockDim.x * 16),
               A >> (Own ? B : 3)};
    for (T Value : All)
      *Out++ = Word(Value);
    // Only unrolling shows these amounts.
    for (int Step = 0; Step < int(blockDim.x); ++Step) {
      T Shifted = Own << (Step * 24);
      *Out++ = Word(Shifted);
    }
  }
};

template <typename T> struct Convert {
  static __device__ void run(T A, T B, Word *Out) {
    for (T X : {A, A * B, threadIdx.x % 2 ? A : B}) {
      *Out++ = int(X);
      *Out++ = unsigned(X);
      *Out++ = (long long)X;
      *Out++ = Word(X);
      *Out++ = short(X);
      *Out++ = (unsigned short)X;
    }
  }
};

template <typename Body, typename T>
__global__ JIT(1, 2) void variant(T A, T B, Word *Out) {
  Body::run(A, B, Out + threadIdx.x * Results);
}
template <typename Body, typename T>
__global__ void original(T A, T B, Word *Out) {
  Body::run(A, B, Out + threadIdx.x * Results);
}

template <template <typename> class Body, typename T>
static void compare(std::initializer_list<T> As, std::initializer_list<T> Bs) {
  constexpr int Count = Threads * Results;
  Word *Out = zeros<Word>(2 * Count), Both[2 * Count];
  for (T A : As)
    for (T B : Bs) {
      OK(cudaMemset(Out, 0x5a, sizeof Both));
      variant<Body<T>><<<1, Threads>>>(A, B, Out);
      original<Body<T>><<<1, Threads>>>(A, B, Out + Count);
      OK(cudaMemcpy(Both, Out, sizeof Both, cudaMemcpyDefault));
      for (int I = 0; I < Count; ++I)
        if (Both[I] != Both[Count + I]) {
          fprintf(stderr,
                  "%s: %g, %g: result %d of thread %d is %llx, not %llx\n",
                  __PRETTY_FUNCTION__, double(A), double(B), I % Results,
                  I / Results, Both[I], Both[Count + I]);
          Failed = 1;
        }
    }
}

int main() {
  compare<Divide, int>({0, 1, INT_MIN}, {0, -1, 2});
  compare<Divide, unsigned>({0, 7}, {0, 2});
  compare<Divide, long>({0, LONG_MIN}, {0, -1});
  compare<Divide, Word>({1, ~0ULL}, {0, 1});
  compare<Shift, int>({-5}, {31, 32, -1});
  compare<Shift, unsigned>({1}, {0, 33, 256});
  compare<Shift, long>({-5}, {64, -1});
  compare<Shift, Word>({1}, {63, 1ULL << 32});
  compare<Convert, float>({-1.5F, 3e9F, INFINITY, NAN}, {0, FLT_MAX});
  compare<Convert, double>({-1e300, 7e4, NAN}, {-1});
  return Failed;
}
