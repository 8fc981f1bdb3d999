// Without a usable toolkit a kernel runs ahead-of-time, with one warning; a
// warm cache needs none; and the variables that shape a kernel's variants work.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: export BARE="env -u CUDA_HOME PROTEUS_STRICT=0"
// DEFINE: %{once} = FileCheck %s --implicit-check-not=proteus:
//
// RUN: $BARE %run ./program 2>&1 | %{once} --check-prefixes=NONE,FAILED
// NONE: proteus: warning: {{.*}}PROTEUS_CUDA_HOME, CUDA_HOME or CUDA_PATH
// RUN: mkdir -p old/nvvm/libdevice && touch old/nvvm/libdevice/libdevice.10.bc
// RUN: echo 'CUDA Version 11.8.0' > old/version.txt
// RUN: $BARE CUDA_HOME=old %run ./program 2>&1 | %{once} --check-prefixes=OLD,FAILED
// OLD: proteus: warning: {{.*}}11.8
// FAILED: fallback: wave({{.*}} compilation failed: calls=3
//
// RUN: %run ./program | grep 'specialized=3 variants=3 compiled=3'
// RUN: $BARE %run ./program 2>&1 | %{once} --check-prefix=WARM
// WARM: specialized=3 variants=3 compiled=0 disk_hits=3
//
// libdevice alone is enough: nvJitLink or the driver assembles.
// RUN: $BARE PROTEUS_USE_STORED_CACHE=0 \
// RUN:   PROTEUS_CUDA_LIBDEVICE_PATH=%cuda_home/nvvm/libdevice/libdevice.10.bc \
// RUN:   %run ./program | grep 'specialized=3 variants=3 compiled=3'
//
// RUN: PROTEUS_DISABLE=1 %run ./program | grep 'disabled: calls=3'
// RUN: PROTEUS_MAX_VARIANTS=1 %run ./program | grep 'limit reached: calls=2'
// RUN: PROTEUS_OPT_LEVEL=0 %run ./program | grep 'specialized=3 variants=3'
// RUN: PROTEUS_SPECIALIZE_ARGS=0 %run ./program | grep 'specialized=3 variants=2'
// RUN: PROTEUS_SPECIALIZE_DIMS=0 PROTEUS_SPECIALIZE_LAUNCH_BOUNDS=0 \
// RUN:   PROTEUS_DUMP_LLVM_IR=1 \
// RUN:   %run ./program | grep 'specialized=3 variants=2'
// RUN: %gpu not grep maxntid .proteus-dump/*.ptx
// RUN: %gpu grep -q 'ptx_kernel.*align 16' .proteus-dump/*.after.ll
// RUN: PROTEUS_SPECIALIZE_POINTERS=0 PROTEUS_TRACE_OUTPUT=ir-dump %run ./program 2> ir
// RUN: %gpu not grep 'ptx_kernel.*align 16' ir
//
// RUN: %gpu rm -r .proteus-dump
// RUN: echo '{"wave": {"TunedMaxThreads": 64, "MinBlocksPerSM": 5}}' > tuned.json
// RUN: PROTEUS_TUNED_KERNELS=tuned.json PROTEUS_DUMP_LLVM_IR=1 %run ./program
// RUN: %gpu grep -l 'maxntid 64' .proteus-dump/*.ptx | count 3
// RUN: %gpu grep -l 'minnctapersm 5' .proteus-dump/*.ptx | count 1

#include "../cuda/Inputs/Gpu.h"

__global__ JIT(1) void wave(int N, const double *In, double *Out) {
  if (threadIdx.x == 0)
    *Out += N * cos(*In) * blockDim.x;
}

int main() {
  double *In = zeros<double>(), *Out = zeros<double>();
  wave<<<1, 32>>>(1, In, Out);
  wave<<<1, 32>>>(2, In, Out);
  wave<<<1, 64>>>(2, In, Out);
  SAME(load(Out), 32 + 64 + 128);
  return Failed;
}
