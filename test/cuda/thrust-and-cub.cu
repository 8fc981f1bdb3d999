// With every kernel annotated, those inside Thrust and CUB included, a program
// is right: as it is, and when the runtime also chooses scalars to fix. One
// kernel of the sort keeps its original, since each of its lanes stores at an
// offset from memory, and only the data keep them apart.
//
// REQUIRES: gpu
// RUN: %cuda -O1 -mllvm -force-proteus-jit-annotate-all %s %cuda_link -o program
// RUN: %run ./program 2 | grep -v 'Onesweep.*order that ptxas chose' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,ALL --implicit-check-not=fallback:
// RUN: env PROTEUS_AUTO=1 %run ./program 250 | FileCheck %s

#include "Inputs/Gpu.h"

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <thrust/device_ptr.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/tabulate.h>

// Not a multiple of any tile, and enough for a scan to be worth a variant.
constexpr int Count = 8000009;

// CHECK-DAG: report: blockWide({{.*}} specialized={{[1-9]}}
__global__ JIT(1) void blockWide(int Scale, const unsigned *In, unsigned *Out) {
  using Scan = cub::BlockScan<unsigned, 128>;
  using Reduce = cub::BlockReduce<unsigned, 128>;
  __shared__ union {
    Scan::TempStorage ForScan;
    Reduce::TempStorage ForReduce;
  } Storage;
  unsigned Prefix;
  Scan(Storage.ForScan).ExclusiveSum(Scale * In[threadIdx.x], Prefix);
  __syncthreads();
  unsigned Sum = Reduce(Storage.ForReduce).Sum(Prefix);
  if (threadIdx.x == 0)
    *Out = Sum;
}

// ALL-DAG: report: {{.*}}DeviceRadixSort{{.*}} specialized={{[1-9]}}
static void sortKeys(const unsigned *In, unsigned *Out) {
  size_t Bytes = 0;
  OK(cub::DeviceRadixSort::SortKeys(nullptr, Bytes, In, Out, Count));
  static char *Scratch = zeros<char>(Bytes);
  OK(cub::DeviceRadixSort::SortKeys(Scratch, Bytes, In, Out, Count));
}

struct Shuffled {
  unsigned Factor;
  __host__ __device__ unsigned operator()(unsigned I) const {
    return I * Factor % Count;
  }
};

// CHECK-DAG: report: {{.*}}DeviceScanKernel{{.*}} specialized={{[1-9]}}
// ALL-DAG: report: {{.*}}DeviceReduce{{.*}} specialized={{[1-9]}}
int main(int, char **Words) {
  unsigned *Keys = zeros<unsigned>(Count), *Sorted = zeros<unsigned>(Count);
  auto First = thrust::device_pointer_cast(Keys),
       Ordered = thrust::device_pointer_cast(Sorted);
  const unsigned Total = 1ULL * Count * (Count - 1) / 2 % (1ULL << 32);
  for (int Round = 0; Round < strtol(Words[1], nullptr, 10) && !Failed;
       ++Round) {
    // Count is prime, so this is a permutation.
    thrust::tabulate(First, First + Count, Shuffled{7U + Round});
    SAME(thrust::reduce(First, First + Count), Total);
    sortKeys(Keys, Sorted);
    SAME(load(Sorted + 54321), 54321);
    blockWide<<<1, 128>>>(3, Sorted, Keys);
    SAME(load(Keys), 3 * 128 * 127 * 126 / 6);
    thrust::inclusive_scan(Ordered, Ordered + Count, Ordered);
    SAME(load(Sorted + 50000), 50000U * 50001 / 2);
    SAME(load(Sorted + Count - 1), Total);
  }
  return Failed;
}
