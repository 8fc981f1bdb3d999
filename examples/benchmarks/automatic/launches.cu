// Kinds of launch sequences, chosen by KIND.

#include "Common.h"

#include <string>
#include <utility>

template <int Instance>
__global__ JIT(1, 2, 3, 4) void filter(int Count, int Radius, int Period,
                                       int Sweeps, const float *In,
                                       float *Out) {
  int At = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (At >= Count)
    return;
  float Sum = Instance;
  for (int Sweep = 0; Sweep < Sweeps; ++Sweep)
    Sum += smooth(At + Sweep, Count, Radius, Period, In);
  Out[At] = Sum;
}

constexpr int Count = 3 << 20, Radius = 4, Period = 7;

/// Launches that are all queued before the first has finished.
static void queue(int Launches, int Sweeps, const float *In, float *Out) {
  for (int I = 0; I != Launches; ++I)
    filter<0><<<Count / 256, 256>>>(Count, Radius, Period, Sweeps, In, Out);
}

static void changeBlock(int Launches, const float *In, float *Out) {
  for (int I = 0; I != Launches; ++I) {
    int Threads = 128 + I * 7 % 384;
    filter<0>
        <<<Count / Threads + 1, Threads>>>(Count, Radius, Period, 4, In, Out);
  }
}

/// Many kernels, of which each takes a small part of the run.
template <int... Instances>
void launchEach(int Steps, const float *In, float *Out,
                std::integer_sequence<int, Instances...>) {
  for (int Step = 0; Step != Steps; ++Step) {
    (filter<Instances><<<Count / 256, 256>>>(Count, Radius, Period, 2, In, Out),
     ...);
    cudaDeviceSynchronize();
  }
}

int main(int, char **Words) {
  float *In = ramp(Count), *Out = ramp(Count);
  std::string Kind = getenv("KIND") ? getenv("KIND") : "";
  if (Kind == "queued-long")
    queue(scaled(150, Words), 256, In, Out);
  else if (Kind == "queued-short")
    queue(scaled(1000, Words), 24, In, Out);
  else if (Kind == "one-launch")
    queue(1, scaled(30000, Words), In, Out);
  else if (Kind == "changing-block")
    changeBlock(scaled(6000, Words), In, Out);
  else if (Kind == "many-kernels")
    launchEach(scaled(250, Words), In, Out,
               std::make_integer_sequence<int, 64>());
  else
    return fputs("set KIND to one of those in run.py\n", stderr), 2;
  return printChecksum(Out);
}
