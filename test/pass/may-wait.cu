// A payload tells whether its kernel could spin on what others do.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -c %s -o object.o
// RUN: %compiler --print-ir object.o | grep -B1 '^; may wait' | grep -o '^; [a-zA-Z]*(' | sort > found
// RUN: grep -o '^JIT void waits[a-zA-Z]*(' %s | sed 's/JIT void/;/' | sort | diff - found

#define JIT __global__ __attribute__((annotate("jit")))

__device__ __attribute__((noinline)) int peek(int *Flag) {
  return atomicAdd(Flag, 0);
}
__device__ int retry(int *Flag, int Tries) {
  return peek(Flag) ? Tries : retry(Flag, Tries + 1) * retry(Flag, Tries + 2);
}

JIT void waitsOnVolatile(const volatile int *Flag) {
  while (!*Flag) {
  }
}
JIT void waitsInCallee(int *Flag) {
  while (!peek(Flag)) {
  }
}
JIT void waitsByRecursion(int *Flag) { Flag[1] = retry(Flag, 0); }
JIT void waitsInAssembly(int *Flag) {
  for (int Seen = 0; !Seen;) // NOLINT(bugprone-infinite-loop)
    asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(Seen) : "l"(Flag));
}

JIT void counts(int N, const int *In, int *Bins) {
  for (int I = 0; I < N; ++I)
    atomicAdd(Bins + In[I], 1);
}
JIT void takesTicket(int *Next, int *Out) { Out[atomicAdd(Next, 1)] = 1; }
JIT void reducesInBlock(int *Out) {
  __shared__ volatile int Sums[64];
  for (unsigned Step = blockDim.x / 2; Step != 0; Step /= 2) {
    Sums[threadIdx.x] =
        Sums[threadIdx.x] + __shfl_down_sync(~0U, Sums[threadIdx.x + Step], 1);
    __syncthreads();
  }
  *Out = Sums[0];
}
