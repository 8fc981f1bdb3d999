// Libraries with kernels of one name are opened and closed by a program that
// does not link Proteus. One often lands at the addresses of the last.
//
// REQUIRES: gpu
// RUN: split-file %s parts && cd parts
// RUN: %cuda -O2 -I%S/Inputs -shared -fPIC -DFACTOR=2 library.cu %cuda_link -o two.so
// RUN: %cuda -O2 -I%S/Inputs -shared -fPIC -DFACTOR=3 library.cu %cuda_link -o three.so
// RUN: %plain_cxx -I%cuda_home/include main.cpp -L%cuda_home/lib64 \
// RUN:   -Wl,-rpath,%cuda_home/lib64 -lcudart -ldl -o program
// RUN: %run ./program | FileCheck %s
//
// CHECK-COUNT-7: folded: 1
// CHECK: report: scale({{.*}} specialized={{[1-7]}}
// CHECK-NOT: fallback:

//--- library.cu
#include "Gpu.h"

static __device__ int Calls;

static __global__ JIT(1) void scale(int N, int *Out) {
  Out[0] = FACTOR * N + ++Calls;
  Out[1] = FOLDED(N);
}

extern "C" int compute(int N) {
  int *Out = zeros(2);
  scale<<<1, 1>>>(N, Out);
  printf("folded: %d\n", load(Out + 1));
  return load(Out);
}

//--- main.cpp
#include "Expect.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

struct Library {
  explicit Library(const char *Path) : Handle(dlopen(Path, RTLD_NOW)) {
    EXPECT(Handle);
  }
  ~Library() { EXPECT(dlclose(Handle) == 0); }
  int compute(int N) const {
    return reinterpret_cast<int (*)(int)>(dlsym(Handle, "compute"))(N);
  }
  void *Handle;
};

int main() {
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  EXPECT(Library("./two.so").compute(10) == 21);
  EXPECT(Library("./three.so").compute(10) == 31);
  EXPECT(Library("./two.so").compute(10) == 21);

  Library Three("./three.so");
  {
    Library Two("./two.so");
    EXPECT(Two.compute(10) == 21);
    EXPECT(Three.compute(10) == 31);
    EXPECT(Two.compute(10) == 22);
  }
  EXPECT(Three.compute(10) == 32);
}
