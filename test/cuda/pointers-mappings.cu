// With the virtual memory API, different addresses can be the same memory, and
// one buffer can be made of several allocations.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -L%cuda_home/lib64/stubs -lcuda -o program
// RUN: env PROTEUS_DUMP_LLVM_IR=1 %run ./program | FileCheck %s
//
// Without a fence CUDA leaves the result open, but the load must still be made.
// RUN: %gpu cat .proteus-dump/*unfenced*.ptx | FileCheck %s --check-prefix=PTX
// PTX: st.global
// PTX: st.global
// PTX: ld.global.{{[bus]}}32

#include "Inputs/Gpu.h"

#include <cuda.h>

using Memory = CUmemGenericAllocationHandle;

static const CUmemAllocationProp OnDevice = [] {
  CUmemAllocationProp Properties{};
  Properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  Properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  return Properties;
}();

static size_t pageSize() {
  size_t Size = 0;
  EXPECT(!cuMemGetAllocationGranularity(&Size, &OnDevice,
                                        CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  return Size;
}

static Memory newPage() {
  Memory Page = 0;
  EXPECT(!cuMemCreate(&Page, pageSize(), &OnDevice, 0));
  return Page;
}

static void mapAt(CUdeviceptr Address, Memory Page) {
  CUmemAccessDesc Access{OnDevice.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  EXPECT(!cuMemMap(Address, pageSize(), 0, Page, 0));
  EXPECT(!cuMemSetAccess(Address, pageSize(), &Access, 1));
  EXPECT(!cuMemsetD8(Address, 0, pageSize()));
}

/// Maps the pages back to back, at new addresses.
static int *map(std::initializer_list<Memory> Pages) {
  CUdeviceptr Start = 0;
  EXPECT(!cuMemAddressReserve(&Start, Pages.size() * pageSize(), 0, 0, 0));
  for (size_t I = 0; I < Pages.size(); ++I)
    mapAt(Start + I * pageSize(), Pages.begin()[I]);
  return reinterpret_cast<int *>(Start);
}

// CHECK-DAG: report: fenced({{.*}} calls=4 specialized=4
__global__ JIT(1) void fenced(int Step, const int *In, int *Alias, int *Out) {
  int Before = *In;
  asm volatile("fence.proxy.alias;" ::: "memory");
  *Alias = Before + Step;
  asm volatile("fence.proxy.alias;" ::: "memory");
  *Out = *In - Before;
}

// CHECK-DAG: report: unfenced({{.*}} calls=1 specialized=1
__global__ JIT() void unfenced(int *First, int *Second, int *Out) {
  *First = 1;
  *Second = 2;
  *Out = *First;
}

static void memoryMappedTwice(int *Out) {
  Memory Page = newPage();
  int *A = map({Page}), *B = map({newPage()}), *Ring = map({Page, Page});
  auto Change = [&](const int *In, int *Alias) {
    fenced<<<1, 1>>>(5, In, Alias, Out);
    return load(Out);
  };
  SAME(Change(A, B), 0);
  SAME(Change(A, Ring), 5);
  long PerPage = pageSize() / sizeof(int);
  SAME(Change(Ring, Ring + PerPage), 5);

  // The same two addresses as at first, but now of one page.
  EXPECT(!cuMemUnmap(reinterpret_cast<CUdeviceptr>(B), pageSize()));
  mapAt(reinterpret_cast<CUdeviceptr>(B), Page);
  SAME(Change(A, B), 5);
  unfenced<<<1, 1>>>(A, B, Out);
  EXPECT(load(Out) == 1 || load(Out) == 2);
}

// CHECK-DAG: report: chain({{.*}} calls=1 specialized=1
__global__ JIT(1) void chain(int Count, long Skip, const int *In, int *Out) {
  for (int I = 0; I < Count; ++I)
    Out[I] = In[Skip + I] + 1;
}

static void oneBufferOfTwoAllocations() {
  int *Buffer = map({newPage(), newPage()});
  long PerPage = pageSize() / sizeof(int);
  chain<<<1, 1>>>(8, PerPage - 1, Buffer, Buffer + PerPage);
  SAME(load(Buffer + PerPage + 7), 8);
}

int main() {
  memoryMappedTwice(zeros());
  oneBufferOfTwoAllocations();
  return Failed;
}
