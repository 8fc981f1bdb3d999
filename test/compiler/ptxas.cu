// A variant is assembled with the flags of its build, and by an older ptxas
// too.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -Xcuda-ptxas -v -Xcuda-ptxas --def-load-cache=cg -Xcuda-ptxas -maxrregcount=48 \
// RUN:   -Xcuda-ptxas -O1 -c %s -o object.o
// DEFINE: %{variant} = %compiler --variant object.o --set N=2 --block 128 --emit ptx
//
// Launch bounds would make ptxas ignore the limit.
// RUN: %{variant} --ptxas %S/Inputs/fake-ptxas.sh | FileCheck %s --implicit-check-not=.maxntid
// CHECK: .entry
// RUN: FileCheck %s --check-prefix=FLAGS < ptxas.log
// FLAGS: -o {{[^ ]+}} -maxrregcount=48 -dlcm=cg -O1{{$}}
// RUN: %proteus inspect object.o | grep '1 annotated function'
//
// RUN: %{variant} --ptxas %S/Inputs/older-ptxas.sh | FileCheck %s --check-prefix=OLDER
// OLDER: .version 8.0
// RUN: env NEWEST=7.0 not %{variant} --ptxas %S/Inputs/older-ptxas.sh 2>&1 | FileCheck %s --check-prefix=TOO-OLD
// TOO-OLD: this toolkit knows only PTX 7.0, so point CUDA_HOME at the one that built the program

__global__ __attribute__((annotate("jit", 1))) void scale(int N, int *Data) {
  *Data *= N;
}
