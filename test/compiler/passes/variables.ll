; The program's variables are reached through a table or a copy, and a shared
; array gets its size.
;
; RUN: %compiler --variant %s --run proteus-prepare-globals | FileCheck %s --check-prefix=PREPARE
; PREPARE: @Weights = external addrspace(1) {{.*}}global [64 x i32]
; RUN: %compiler --variant %s --run proteus-prepare-globals,proteus-bind-globals \
; RUN:   | FileCheck %s --check-prefix=BIND --implicit-check-not=@Weights
; BIND: load ptr addrspace(1), ptr addrspace(4) @__proteus_bound
; RUN: %compiler --variant %s --copied-constants 1 --run proteus-prepare-globals,proteus-copy-constants \
; RUN:   | FileCheck %s --check-prefix=COPY
; COPY: addrspacecast ptr addrspace(4) @__proteus_constant_0 to ptr
; RUN: %compiler --variant %s --run proteus-size-shared-arrays | FileCheck %s --check-prefix=TILE
; TILE: @Tile = internal addrspace(3) global [40 x i8]

target triple = "nvptx64-nvidia-cuda"

@Weights = external addrspace(4) externally_initialized global [64 x i32]
@Tile = internal addrspace(3) global [4000 x i8] undef

declare ptr @__proteus_shared_extent(ptr, i64)

define ptx_kernel void @weigh(ptr %Out) {
entry:
  %tile = call ptr @__proteus_shared_extent(ptr addrspacecast (ptr addrspace(3) @Tile to ptr), i64 40)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr addrspacecast (ptr addrspace(4) @Weights to ptr), i32 %i
  %weight = load i32, ptr %at
  store volatile i32 %weight, ptr %tile
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 64
  br i1 %more, label %loop, label %done
done:
  ret void
}
