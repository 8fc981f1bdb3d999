// An automatic build improves its ahead-of-time kernels, and no other build
// does.
//
// REQUIRES: cuda
// DEFINE: %{ptx} = %cuda -O2 -ffast-math --cuda-device-only -S %s -o -
// RUN: %{ptx} -fplugin=%plugin -mllvm -proteus-auto | FileCheck %s
// RUN: %{ptx} | FileCheck %s --check-prefix=PLAIN

// CHECK-LABEL: .entry power
// CHECK-NOT: bra
// CHECK: lg2.approx
// CHECK-NOT: bra
// CHECK: ret;
// PLAIN-LABEL: .entry power
// PLAIN: bra
extern "C" __global__ void power(float *Data) {
  Data[0] = powf(Data[0], Data[1]);
}

// CHECK-LABEL: .entry square
// CHECK-NEXT: .param
// CHECK-NOT: call
// CHECK: mul{{.*}}.f64
// CHECK-NEXT: st.global
extern "C" __global__ void square(double *Data) { *Data = pow(*Data, 2); }

// CHECK-LABEL: .entry swap
// CHECK-NOT: fence
// CHECK: atom.relaxed.gpu.global.cas
extern "C" __global__ void swap(int *Data) { atomicCAS(Data, 0, 1); }

// CHECK-LABEL: .entry copy
// CHECK-NOT: .b8
// CHECK-COUNT-20: st.global.b64
struct Row {
  double Numbers[20];
};
extern "C" __global__ void copy(Row *Rows) { Rows[threadIdx.x] = Rows[99]; }

// CHECK-LABEL: .entry guarded
// CHECK: ld.global
// CHECK-NOT: bra
// CHECK: ld.global
// PLAIN-LABEL: .entry guarded
// PLAIN: ld.global
// PLAIN-NOT: ld.global
// PLAIN: bra
extern "C" __global__ void guarded(int N, const double *In, double *Out) {
  double Sum = 0;
  for (long Row = 0; Row < 4096; ++Row)
    if (threadIdx.x < N)
      Sum += In[Row * 64 + threadIdx.x];
  Out[threadIdx.x] = Sum;
}
