// A CUDA file without annotations compiles to the same code on both sides.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -cuid=1 -S -emit-llvm --cuda-host-only %s -o host.with
// RUN: %plain_cuda -O2 -cuid=1 -S -emit-llvm --cuda-host-only %s -o host.without
// RUN: diff host.with host.without
// RUN: %cuda -O2 -S --cuda-device-only %s -o device.with
// RUN: %plain_cuda -O2 -S --cuda-device-only %s -o device.without
// RUN: diff device.with device.without

__global__ void fill(int Value, int *Out) { Out[threadIdx.x] = Value; }

void launch(int *Out) { fill<<<1, 32>>>(1, Out); }
