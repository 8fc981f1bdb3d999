// Makes a launch twice from the same memory, with the ahead-of-time kernel and
// with its variant, and requires that both leave the same bytes.

#ifndef PROTEUS_TEST_DIFFERENTIAL_H
#define PROTEUS_TEST_DIFFERENTIAL_H

#include "Gpu.h"

#include <proteus/Init.h>

/// The memory under test: allocations of equal size, or variables of that size.
struct Watched {
  static constexpr unsigned Buffers = 5, Words = 1 << 16;
  unsigned *Buffer[Buffers];
};

/// One word in four is a number at which integers or floats behave specially.
__host__ __device__ inline unsigned startingWord(unsigned Index) {
  constexpr unsigned Edges[] = {0,          1,          0xffffffff, 0x80000000,
                                0x7fffffff, 0x7f800000, 0xff800000, 0x7f7fffff};
  for (int Round = 0; Round < 3; ++Round)
    Index = (Index ^ Index >> 15) * 2654435761U + 1;
  return Index >> 30 ? Index * 40503 : Edges[Index >> 8 & 7];
}

enum class Step { Fill, KeepAndFill, CompareAndFill };

/// Has a thread for each word. \p First becomes the lowest word that differs,
/// in the upper half, and what the variant left there.
__global__ void visit(Step What, Watched Memory, unsigned *Kept,
                      unsigned long long *First) {
  unsigned Index = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned &Word =
      Memory.Buffer[Index / Watched::Words][Index % Watched::Words];
  if (What == Step::KeepAndFill)
    Kept[Index] = Word;
  if (What == Step::CompareAndFill && Kept[Index] != Word)
    atomicMin(First, static_cast<unsigned long long>(Index) << 32 | Word);
  Word = startingWord(Index);
}

class Differential {
public:
  /// \p Variable, a __device__ array, is the last buffer.
  template <typename T> explicit Differential(T &Variable) {
    static_assert(sizeof(T) == Watched::Words * sizeof(unsigned));
    for (unsigned I = 0; I + 1 < Watched::Buffers; ++I)
      Memory.Buffer[I] = zeros<unsigned>(Watched::Words);
    OK(cudaGetSymbolAddress(
        reinterpret_cast<void **>(&Memory.Buffer[Watched::Buffers - 1]),
        Variable));
    run(Step::Fill);
  }

  template <typename T> T *buffer(int Index) const {
    return reinterpret_cast<T *>(Memory.Buffer[Index]);
  }

  template <typename F> void check(const char *Name, F Launch) {
    proteus::disable();
    Launch();
    run(Step::KeepAndFill);
    proteus::enable();
    Launch();
    run(Step::CompareAndFill);

    unsigned long long Found = 0;
    cudaError_t Error =
        cudaMemcpy(&Found, First, sizeof(Found), cudaMemcpyDefault);
    if (Error != cudaSuccess || (Error = cudaGetLastError()) != cudaSuccess) {
      fprintf(stderr, "%s gave %s\n", Name, cudaGetErrorName(Error));
      exit(1);
    }
    if (Found == None)
      return;
    unsigned Index = Found >> 32;
    fprintf(stderr, "%s differs: buffer %u, word %u is %#x, not %#x\n", Name,
            Index / Watched::Words, Index % Watched::Words,
            static_cast<unsigned>(Found), load(Kept + Index));
    store(First, {None});
    Failed = 1;
  }

private:
  static constexpr unsigned long long None = ~0ULL;
  static constexpr unsigned AllWords = Watched::Buffers * Watched::Words;

  void run(Step What) {
    visit<<<AllWords / 256, 256>>>(What, Memory, Kept, First);
  }

  Watched Memory{};
  unsigned *Kept = zeros<unsigned>(AllWords);
  unsigned long long *First = holding({None});
};

#endif
