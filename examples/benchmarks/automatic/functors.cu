// A functor whose first member is a large table. KIND says whether it is passed
// as an argument, or through constant memory as Kokkos passes large ones.

#include "Common.h"

#include <string>

struct Table {
  float Weights[128];
};

template <typename Body> __global__ JIT() void forall(int Count, Body Work) {
  int At = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (At < Count)
    Work(At);
}

__constant__ unsigned long Staged[256];

template <typename Body> __global__ JIT(1) void forallStaged(int Count) {
  int At = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (At < Count)
    (*reinterpret_cast<const Body *>(Staged))(At);
}

int main(int, char **Words) {
  int Count = 3 << 20;
  float *In = ramp(Count), *Out = ramp(Count);
  Table Known{};
  for (int I = 0; I != 128; ++I)
    Known.Weights[I] = float(I % 5);
  auto Work = [Known, Count = FIXED(Count), Radius = FIXED(4),
               Period = FIXED(7), Sweeps = FIXED(24), In,
               Out] __device__(int At) {
    float Sum = 0;
    for (int Sweep = 0; Sweep < Sweeps; ++Sweep)
      Sum +=
          Known.Weights[Sweep] * smooth(At + Sweep, Count, Radius, Period, In);
    Out[At] = Sum;
  };

  bool Stage =
      getenv("KIND") && std::string(getenv("KIND")) == "constant-functor";
  for (int Left = scaled(1000, Words); Left != 0; --Left) {
    if (Stage) {
      cudaMemcpyToSymbolAsync(Staged, &Work, sizeof Work);
      forallStaged<decltype(Work)><<<Count / 256, 256>>>(Count);
    } else {
      forall<<<Count / 256, 256>>>(Count, Work);
    }
  }
  return printChecksum(Out);
}
