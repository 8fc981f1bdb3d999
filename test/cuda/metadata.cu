// captureKernelMetadata gives bitcode that compiles alone, and the variables.
// REQUIRES: cuda
// RUN: %cuda -O2 -std=c++17 %s -o metadata %cuda_link
// RUN: PROTEUS_STRICT=1 ./metadata %if gpu %{ gpu %} > first
// RUN: PROTEUS_STRICT=1 ./metadata | diff - first
// RUN: opt -S kernel.bc | FileCheck %s --implicit-check-not="declare{{.*}}@__nv_"
// CHECK: @Table = {{.*}}externally_initialized
// CHECK: define {{.*}}@_Z6lookupPdi(
// RUN: clang-22 --target=nvptx64-nvidia-cuda -march=%arch -O2 -S kernel.bc -o kernel.ptx
// RUN: ptxas -arch=%arch kernel.ptx

#include "Expect.h"

#include <proteus/KernelMetadata.h>

#include <fstream>

__device__ double Table[5];
static __constant__ int Offset;
__device__ int Unused;

__device__ __noinline__ double read(int I) { return Table[I + Offset]; }

__global__ __attribute__((annotate("jit", 2))) void lookup(double *Out, int I) {
  *Out = sin(read(I));
}
__global__ __attribute__((annotate("jit"))) void other() {}
__global__ void plain() {}

int main(int Count, char **) {
  auto Capture = [](auto *Kernel) {
    return proteus::runtime::captureKernelMetadata(
        reinterpret_cast<const void *>(Kernel));
  };
  EXPECT(!Capture(plain));
  auto Found = Capture(lookup);
  EXPECT(Found && Found->getName() == "_Z6lookupPdi");
  EXPECT(Found->getStaticHash() != Capture(other)->getStaticHash());
  printf("%lx\n", Found->getStaticHash());
  std::ofstream("kernel.bc")
      << std::string(Found->getBitcode().begin(), Found->getBitcode().end());

  const proteus::runtime::GlobalMetadataMap &Globals = Found->getGlobals();
  EXPECT(Globals.size() == 2 && Globals.at("_ZL6Offset").HostAddr == &Offset);
  EXPECT(Globals.at("Table").HostAddr == Table &&
         Globals.at("Table").VarSize == sizeof Table);
  if (Count > 1) {
    void *Address = nullptr;
    EXPECT(cudaGetSymbolAddress(&Address, Table) == cudaSuccess &&
           Globals.at("Table").DevAddr == Address);
  }
}
