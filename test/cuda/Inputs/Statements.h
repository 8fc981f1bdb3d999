// What the kernels of generate_statements.py work on, and how they are run.

#ifndef PROTEUS_TEST_STATEMENTS_H
#define PROTEUS_TEST_STATEMENTS_H

#include "Differential.h"

#include <proteus/JitInterface.h>

struct Row {
  unsigned Word[8];
};

/// It has no padding, so a copy defines every byte.
struct Record {
  Row Words;
  uint4 Quad;
  float2 Pair;
  uchar4 Bytes;
  short Halves[2];
};

struct Array {
  Record *At[3];
};

struct Values {
  int N, I;
  unsigned U;
  float F;
  long L;
  double D;
};

struct Extra {
  Record *C;
  Record **Table;     ///< Holds one pointer.
  unsigned long *Out; ///< Has a row of MostThreads for each statement.
  unsigned *Counters; ///< All threads update these.
  Row Given;
};

/// A thread owns this many records of each buffer, wherever the pointers start.
constexpr int Stride = 4;
constexpr int MostThreads = 256, Counters = 8;

__device__ Record Variable[Watched::Words * sizeof(unsigned) / sizeof(Record)];
__constant__ Record Constant[2];

__device__ __noinline__ Record stirred(Record From, unsigned Sum) {
  From.Words.Word[Sum % 8] += Sum;
  From.Quad.y ^= From.Bytes.x;
  return From;
}

template <typename T> __device__ __noinline__ void copy(T *To, const T *From) {
  *To = *From;
}

template <typename T> __device__ void exchange(T &Left, T &Right) {
  T Old = Left;
  Left = Right;
  Right = Old;
}

__device__ __noinline__ unsigned fold(const Row &Words, int Count) {
  return Count <= 0 ? 1 : fold(Words, Count - 1) * 31 ^ Words.Word[Count - 1];
}

__device__ inline unsigned digest(const Record &R) {
  unsigned Sum = R.Quad.x + R.Quad.w * 3 + __float_as_uint(R.Pair.y) +
                 R.Bytes.z + R.Halves[1];
  for (unsigned Word : R.Words.Word)
    Sum = Sum * 31 + Word;
  return Sum;
}

/// The assembly keeps the optimizer from relating the test to a division.
__device__ inline unsigned long oneUnlessZero(unsigned long X) {
  asm("mov.b64 %0, %0;" : "+l"(X));
  return X != 0;
}

/// Which NaN an operation gives is not defined.
__device__ inline unsigned long bits(float X) {
  return X == X ? __float_as_uint(X) : 1;
}
__device__ inline unsigned long bits(double X) {
  return X == X ? __double_as_longlong(X) : 1;
}

template <typename F> __global__ JIT() void closure(F Body) { Body(); }

struct Case {
  using Kernel = void(int N, int I, unsigned U, float F, long L, double D,
                      Values S, Record *A, Record *B, Extra E);
  using Launcher = void(dim3 Grid, dim3 Block, Values V, Values S, Record *A,
                        Record *B, Extra E);
  struct Place {
    int Buffer, Offset;
  };

  const char *Name;
  Kernel *WithArguments;
  Launcher *WithCaptures;
  dim3 Grid, Block;
  Values V, S;
  Place A, B, C, InTable;
};

template <size_t Count> int runAll(const Case (&Cases)[Count]) {
  Differential Both(Variable);
  OK(cudaMemcpyToSymbol(Constant, Both.buffer<Record>(0) + 7, sizeof(Constant),
                        0, cudaMemcpyDefault));
  auto At = [&](Case::Place P) {
    return Both.buffer<Record>(P.Buffer) + P.Offset;
  };
  Extra E{nullptr,
          zeros<Record *>(),
          Both.buffer<unsigned long>(3),
          Both.buffer<unsigned>(3) + Watched::Words - Counters,
          {{2, 3, 5, 7, 11, 13, 17, 19}}};
  for (const Case &C : Cases) {
    E.C = At(C.C);
    Record *InTable = At(C.InTable);
    OK(cudaMemcpyAsync(E.Table, &InTable, sizeof(Record *), cudaMemcpyDefault));
    Both.check(C.Name, [&] {
      const Values &V = C.V;
      if (C.WithCaptures)
        C.WithCaptures(C.Grid, C.Block, V, C.S, At(C.A), At(C.B), E);
      else
        C.WithArguments<<<C.Grid, C.Block>>>(V.N, V.I, V.U, V.F, V.L, V.D, C.S,
                                             At(C.A), At(C.B), E);
    });
  }
  return Failed;
}

#endif
