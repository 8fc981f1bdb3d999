; Small blocks that are merged each keep their own shared memory and barrier.
;
; DEFINE: %{merge} = %compiler --variant %s --grid 1000 --run proteus-regroup-threads,proteus-simplify
; RUN: %{merge} --function reverse --block 8 --geometry 64 | FileCheck %s
; RUN: %{merge} --function lockstep --block 32 --geometry 64 | FileCheck %s --check-prefix=WARP
;
; RUN: %{merge} --function reverse --block 6 --geometry 96 2>&1 | FileCheck %s --check-prefix=KEPT
; RUN: %{merge} --function reverse --block 64 --geometry 128 2>&1 | FileCheck %s --check-prefix=KEPT
; RUN: %{merge} --function reverse --block 8 --geometry 64/2 2>&1 | FileCheck %s --check-prefix=KEPT
; RUN: %{merge} --function reverse --block 1 --geometry 1024 2>&1 | FileCheck %s --check-prefix=KEPT
; RUN: %{merge} --function lockstep --block 8 --geometry 64 2>&1 | FileCheck %s --check-prefix=KEPT
; RUN: %{merge} --function dynamic --block 8 --geometry 64 2>&1 | FileCheck %s --check-prefix=KEPT
; RUN: %{merge} --function counts --block 8 --geometry 64 2>&1 | FileCheck %s --check-prefix=KEPT
; KEPT: the kernel keeps its shape

target triple = "nvptx64-nvidia-cuda"

; CHECK: @Tile = internal addrspace(3) global [8 x [64 x i8]] undef, align 32
@Tile = internal addrspace(3) global [9 x i32] undef, align 4
@Dynamic = external addrspace(3) global [0 x i32]

; CHECK-LABEL: @reverse(
; CHECK-DAG: getelementptr inbounds {{.*}}[64 x i8]{{.*}} @Tile
; CHECK-DAG: [[FIRST:%.*]] = and i32 {{.*}}, 24
; CHECK-DAG: [[LANES:%.*]] = shl {{.*}}i32 255, [[FIRST]]
; CHECK: call void @llvm.nvvm.bar.warp.sync(i32 [[LANES]])
; CHECK-NOT: barrier
; CHECK: ret void
define ptx_kernel void @reverse(ptr %Out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @Tile to ptr), i32 %thread
  store i32 %thread, ptr %own
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %first = load i32, ptr addrspacecast (ptr addrspace(3) @Tile to ptr)
  store i32 %first, ptr %Out
  ret void
}

; WARP: @Tile = internal addrspace(3) global [2 x [64 x i8]]
define ptx_kernel void @lockstep(ptr %Out) {
  %first = load volatile i32, ptr addrspacecast (ptr addrspace(3) @Tile to ptr)
  store i32 %first, ptr %Out
  ret void
}

define ptx_kernel void @dynamic(ptr %Out) {
  %first = load i32, ptr addrspacecast (ptr addrspace(3) @Dynamic to ptr)
  store i32 %first, ptr %Out
  ret void
}

define ptx_kernel void @counts(ptr %Out) {
  %count = call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32 0, i1 true)
  store i32 %count, ptr %Out
  ret void
}
