// The late passes keep a kernel's bits: wide copies, shared divisors, narrow
// pointers, pointers from memory and relaxed exchanges.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s
// CHECK-COUNT-6: report: {{.*}} calls=1 specialized=1

#include "Inputs/Gpu.h"

#include <cstring>
#include <random>
#include <vector>

constexpr int Threads = 128, Words = 256; // For each thread.
using Word = unsigned;

struct Copies {
  struct Odd {
    short Parts[67];
  };
  static __device__ void run(const Word *In, Word *Out, Word **) {
    Word Local[200];
    memset(Local, int(In[0]), sizeof Local);
    memcpy(Local + 2, In, In[1] % 300);
    Local[In[2] % 200] ^= 1;
    memcpy(Out, Local, sizeof Local);
    *reinterpret_cast<Odd *>(Out + 200) =
        *reinterpret_cast<const Odd *>(In + 1);
  }
};

template <typename T> struct Quotients {
  static __device__ void run(const Word *In, Word *Out, Word **) {
    const T *X = reinterpret_cast<const T *>(In);
    T *Y = reinterpret_cast<T *>(Out);
    // Raw bits are mostly extreme, so three in four threads get ordinary
    // numbers.
    auto Pick = [&](int I) {
      return threadIdx.x % 4 ? T(int(In[I]) >> In[I + 1] % 32) / 1024 : X[I];
    };
    T Divisor = Pick(0), Other = Pick(1), A = Pick(2), B = Pick(3), C = Pick(4);
    T Three[] = {A / Other, B / Other, C / Other};
    for (unsigned I = 0; I < 100 + In[0] % 4; ++I) {
      T Quotient = Pick(int(I)) / Divisor + Three[I % 3] * (I < 3);
      Y[I] = Quotient == Quotient ? Quotient : 0;
    }
  }
};

struct Window {
  static __device__ void run(const Word *In, Word *Out, Word **) {
    __shared__ Word Tile[3 * Threads];
    for (unsigned I = 0; I < 3; ++I)
      Tile[I * Threads + threadIdx.x] = In[I];
    __syncthreads();
    int Radius = int(Tile[0] % 8) + 3;
    for (int X = -Radius; X <= Radius; ++X)
      Out[X + Radius] = Tile[threadIdx.x + blockDim.x + X] -
                        Tile[threadIdx.x + X + blockDim.x - 1];
  }
};

/// The table holds a pointer to global, local or shared memory.
struct Table {
  static __device__ void run(const Word *In, Word *Out, Word **Rows) {
    __shared__ Word Tile[Threads];
    Word Local = In[0];
    Tile[threadIdx.x] = In[1];
    Rows[threadIdx.x] = In[2] % 3 == 0   ? &Local
                        : In[2] % 3 == 1 ? &Tile[threadIdx.x]
                                         : Out;
    __syncthreads();
    *static_cast<Word *volatile *>(Rows)[threadIdx.x] += 5;
    Out[1] = Local + 3 * Tile[threadIdx.x];
  }
};

/// All threads update two numbers, one by exchanges and one under a lock.
struct Exchanges {
  static __device__ void run(const Word *In, Word *Out, Word **) {
    Word *Common = Out - threadIdx.x * Words;
    for (Word Old = 0, Seen; (Seen = atomicCAS(Common, Old, Old + *In)) != Old;)
      Old = Seen;
    for (bool Done = false; !Done;)
      if (atomicCAS(Common + 1, 0, 1) == 0) {
        Common[2] += *In;
        Done = atomicCAS(Common + 1, 1, 0);
      }
  }
};

template <typename Body>
__global__ JIT() void variant(const Word *In, Word *Out, Word **Rows) {
  Body::run(In + threadIdx.x * Words, Out + threadIdx.x * Words, Rows);
}
template <typename Body>
__global__ void original(const Word *In, Word *Out, Word **Rows) {
  Body::run(In + threadIdx.x * Words, Out + threadIdx.x * Words, Rows);
}

template <typename Body> static void compare() {
  constexpr size_t Count = size_t(Threads) * Words,
                   Bytes = Count * sizeof(Word);
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  std::vector<Word> Got(Count), Wanted(Count);
  for (Word &Number : Got)
    Number = Random();
  Word *In = zeros<Word>(Count), *First = zeros<Word>(Count),
       *Second = zeros<Word>(Count);
  OK(cudaMemcpy(In, Got.data(), Bytes, cudaMemcpyDefault));
  variant<Body><<<1, Threads>>>(In, First, zeros<Word *>(Threads));
  original<Body><<<1, Threads>>>(In, Second, zeros<Word *>(Threads));
  OK(cudaMemcpy(Got.data(), First, Bytes, cudaMemcpyDefault));
  OK(cudaMemcpy(Wanted.data(), Second, Bytes, cudaMemcpyDefault));
  for (size_t I = 0; I != Count && !Failed; ++I)
    same(Got[I], Wanted[I], __PRETTY_FUNCTION__, "word", int(I));
}

int main() {
  compare<Copies>();
  compare<Quotients<float>>();
  compare<Quotients<double>>();
  compare<Window>();
  compare<Table>();
  compare<Exchanges>();
  return Failed;
}
