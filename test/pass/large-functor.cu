// The watched numbers of a large functor are chosen by their use, and a remark
// tells when some that matter do not fit.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -Rpass-missed=proteus -c %s -o object.o 2>&1 | FileCheck %s --check-prefix=REMARK \
// RUN:   --implicit-check-not=remark:
// REMARK: remark: 'divide(Tables, int*)' has 16 more numbers worth fixing than the 64 that are watched
//
// RUN: %compiler --variant object.o --function apply --emit survey | FileCheck %s --match-full-lines
// CHECK: Body.Count
// CHECK-NEXT: Body.Stride
// RUN: %compiler --variant object.o --function apply --set Body.Scale=77 | FileCheck %s --check-prefix=READ
// READ: xor i32 {{.*}}, 77

#define JIT __global__ __attribute__((annotate("jit")))

struct Tables {
  int Rows[5][16];
};

struct Functor {
  Tables Weights;
  int Scale, Count, Stride;
  int *Out;

  __device__ void operator()(unsigned Row) const {
    for (int I = 0; I < Count; ++I)
      Out[I * Stride] = Weights.Rows[Row][I] ^ Scale;
  }
};

JIT void apply(Functor Body) { Body(threadIdx.x); }

#define FOUR(Row, At)                                                          \
  (X / (Row)[At] + X / (Row)[(At) + 1] + X / (Row)[(At) + 2] +                 \
   X / (Row)[(At) + 3])
#define ALL(Row) (FOUR(Row, 0) + FOUR(Row, 4) + FOUR(Row, 8) + FOUR(Row, 12))
JIT void divide(Tables By, int *Out) {
  int X = *Out;
  *Out = ALL(By.Rows[0]) + ALL(By.Rows[1]) + ALL(By.Rows[2]) + ALL(By.Rows[3]) +
         ALL(By.Rows[4]);
}
