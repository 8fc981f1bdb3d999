// A program of twenty kernels: a reaction-diffusion time step split into
// stages, each with a reaction term of its own. They stream through memory,
// which leaves specialization little to gain that could hide a stall.

#include "../harness/Kernel.h"

#include <utility>

template <int Stage> __device__ float reaction(float U) {
  constexpr float Rate = 1.f / (Stage + 2);
  switch (Stage % 5) {
  case 0:
    return Rate * U * (1 - U * U);
  case 1:
    return Rate * sinf(3 * U);
  case 2:
    return Rate * (expf(-U * U) - U);
  case 3:
    return -Rate * logf(1 + U * U);
  default:
    return Rate * tanhf(0.5f - U);
  }
}

template <int Stage>
KERNEL(1, 2, 3)
void stages(int N, float Diffusion, float Dt, const float *Forcing,
            const float *In, float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < 1 || I >= N - 1)
    return;
  float Change =
      Diffusion * (In[I - 1] - 2 * In[I] + In[I + 1]) + Forcing[I] - In[I];
  Out[I] = In[I] + Dt * (Change + reaction<Stage>(In[I]));
}

constexpr int Size = 1 << 24;

template <int Stage> void runStage(const float *Forcing, float *const *State) {
  stages<Stage><<<Size / 256, 256>>>(Size, 0.4f, 0.05f, Forcing,
                                     State[Stage % 2], State[1 - Stage % 2]);
}

template <int... Stage>
void runStages(std::integer_sequence<int, Stage...>, const float *Forcing,
               float *const *State) {
  (runStage<Stage>(Forcing, State), ...);
}

BENCHMARK(stages) {
  auto *Forcing = Trial.input<float>(Size, -1, 1);
  float *State[] = {Trial.output<float>(Size, -1, 1),
                    Trial.output<float>(Size, -1, 1)};
  Trial.loop([&](int) {
    runStages(std::make_integer_sequence<int, 20>(), Forcing, State);
  });
}
