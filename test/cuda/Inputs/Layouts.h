// Runs a generated kernel over random layouts of its buffers, and compares all
// memory with a copy on which the host ran the same body, thread by thread.

#ifndef PROTEUS_TEST_LAYOUTS_H
#define PROTEUS_TEST_LAYOUTS_H

#include "Gpu.h"

#include <cstring>

/// How a kernel's threads avoid races, however the buffers overlap.
enum class Threads {
  One,
  InTurn, ///< Between barriers, on windows that overlap.
  Apart,  ///< At once, each on its own slab of every buffer.
};

struct Extra {
  unsigned *C;
  unsigned **Table; ///< Holds one pointer.
};

using Kernel = void(int N, int Free, unsigned *A, unsigned *B, Extra E);
using Body = void(int First, int N, int Free, unsigned *A, unsigned *B,
                  Extra E);

/// A body touches [-Before, Window - Before) around its thread's first element.
constexpr int Before = 4, Window = 16;
constexpr int TurnStride = 4, SlabStride = 2 * Window;

__host__ __device__ inline void accumulate(unsigned *Target, unsigned Value) {
#ifdef __CUDA_ARCH__
  atomicAdd(Target, Value);
#else
  *Target += Value;
#endif
}

__host__ __device__ __noinline__ inline unsigned exchange(unsigned *Target,
                                                          unsigned Value) {
  unsigned Old = *Target;
  *Target = Value;
  return Old;
}

class Layouts {
public:
  explicit Layouts(unsigned Seed) : State(Seed) {
    for (unsigned *&Allocation : Device)
      Allocation = zeros<unsigned>(Words);
  }

  void test(const char *Name, Kernel *OnDevice, Body *OnHost, Threads Mode,
            int N) {
    // The first layout is the kindest, and makes the boldest variant.
    for (int Round = 0; Round < Rounds; ++Round) {
      Place Places[Pointers];
      for (int I = 0; I < Pointers; ++I)
        Places[I] = Round ? anyPlace(Mode, Round % 2) : Place{I, Before};
      if (run(OnDevice, OnHost, Mode, N, Places))
        continue;
      fprintf(stderr, "%s is wrong with A, B, C and *Table at", Name);
      for (Place P : Places)
        fprintf(stderr, " %d+%d", P.Allocation, P.Offset);
      fprintf(stderr, " (allocation+element)\n");
      Failed = 1;
      return;
    }
  }

private:
  static constexpr int Rounds = 40, Pointers = 4, Block = 4, Grid = 2;
  static constexpr int Region = Grid * Block * SlabStride, Words = 3 * Region;

  struct Place {
    int Allocation, Offset;
  };

  int below(unsigned Limit) {
    State = State * 6364136223846793005 + 1442695040888963407;
    return (State >> 33) % Limit;
  }

  /// Mostly aligned, and near enough to the others to touch or just miss them.
  Place anyPlace(Threads Mode, bool OnePool) {
    int Shift = below(Mode == Threads::Apart ? Window + 1 : 2 * Window);
    if (below(4))
      Shift -= Shift % 4;
    return {OnePool ? 0 : below(Pointers), below(2) * Region + Before + Shift};
  }

  bool run(Kernel *OnDevice, Body *OnHost, Threads Mode, int N,
           const Place *Places) {
    unsigned Host[Pointers][Words], Got[Words], *H[Pointers], *D[Pointers];
    for (int I = 0; I < Pointers; ++I) {
      for (unsigned &Word : Host[I])
        Word = below(1U << 31);
      OK(cudaMemcpy(Device[I], Host[I], sizeof(Got), cudaMemcpyDefault));
      H[I] = Host[Places[I].Allocation] + Places[I].Offset;
      D[I] = Device[Places[I].Allocation] + Places[I].Offset;
    }
    int Free = below(Window - Before);
    int Blocks = Mode == Threads::Apart ? 1 + below(Grid) : 1;
    int PerBlock = Mode == Threads::One ? 1 : Block;
    OnDevice<<<Blocks, PerBlock>>>(N, Free, D[0], D[1],
                                   {D[2], store(Table, {D[3]})});
    OK(cudaGetLastError());
    int Stride = Mode == Threads::Apart ? SlabStride : TurnStride;
    for (int Thread = 0; Thread < Blocks * PerBlock; ++Thread)
      OnHost(Thread * Stride, N, Free, H[0], H[1], {H[2], &H[3]});

    for (int I = 0; I < Pointers; ++I) {
      OK(cudaMemcpy(Got, Device[I], sizeof(Got), cudaMemcpyDefault));
      if (memcmp(Got, Host[I], sizeof(Got)) != 0)
        return false;
    }
    return true;
  }

  unsigned long long State;
  unsigned *Device[Pointers];
  unsigned **Table = zeros<unsigned *>();
};

#endif
