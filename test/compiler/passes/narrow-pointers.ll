; In shared memory, an index that may wrap still shares its address.
;
; RUN: %compiler --variant %s --emit ptx | FileCheck %s --check-prefix=NARROW
; NARROW: st.shared.b32 {{\[}}[[BASE:%r[0-9]+]]], 1;
; NARROW: st.shared.b32 {{\[}}[[BASE]]+12], 2;
; RUN: %compiler --variant %s --emit ptx --disable narrow-pointers | FileCheck %s --check-prefix=WIDE
; WIDE: st.shared.b32 [%rd
;
; A pointer to shared memory that is stored keeps its size.
; RUN: sed 's/^; STORE://' %s > stored.ll
; RUN: %compiler --variant stored.ll --emit ptx | FileCheck %s --check-prefix=WIDE

target triple = "nvptx64-nvidia-cuda"

@Tile = external addrspace(3) global [0 x i32], align 4

define ptx_kernel void @neighbours(i32 %i, ptr %Out) {
  %first = zext i32 %i to i64
  %here = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @Tile to ptr), i64 %first
  store i32 1, ptr %here
  %next = add i32 %i, 3
  %second = zext i32 %next to i64
  %there = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @Tile to ptr), i64 %second
  store i32 2, ptr %there
; STORE: store ptr addrspace(3) @Tile, ptr %Out
  ret void
}
