; A constant table with an unknown index stays the program's own. Programs that
; read past the end of one then get the same neighbours as the original.
;
; RUN: %compiler --variant %s --run proteus-prepare-globals,proteus-bind-globals \
; RUN:   | FileCheck %s --implicit-check-not=@Indexed
; CHECK: @Known = internal addrspace(1) constant
; CHECK: load ptr addrspace(1), ptr addrspace(4) @__proteus_bound
; CHECK: load i32, ptr addrspace(1) getelementptr {{.*}}@Known

target triple = "nvptx64-nvidia-cuda"

@Indexed = available_externally addrspace(1) constant [2 x i32] [i32 1, i32 2]
@Known = available_externally addrspace(1) constant [2 x i32] [i32 3, i32 4]

define ptx_kernel void @kernel(i64 %index, ptr %out) {
  %place = getelementptr i32, ptr addrspace(1) @Indexed, i64 %index
  %first = load i32, ptr addrspace(1) %place
  %second = load i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @Known, i64 1)
  %sum = add i32 %first, %second
  store i32 %sum, ptr %out
  ret void
}
