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
;
; A struct in shared memory is passed by value.
; RUN: %compiler --variant %s --function passes --emit ptx | FileCheck %s --check-prefix=CALL
; CALL: ld.shared
; CALL: st.local
; CALL: call.uni
;
; The same holds where the use of shared memory is optimized away.
; RUN: %compiler --variant %s --function forgets --emit ptx | grep call.uni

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

define internal i32 @pick(ptr byval([16 x i32]) align 4 %Row, i32 %i) noinline {
  %at = getelementptr i32, ptr %Row, i32 %i
  %value = load i32, ptr %at
  ret i32 %value
}

define ptx_kernel void @passes(i32 %i, ptr %Out) {
  %row = getelementptr [16 x i32], ptr addrspacecast (ptr addrspace(3) @Tile to ptr), i32 %i
  %value = call i32 @pick(ptr byval([16 x i32]) align 4 %row, i32 %i)
  store i32 %value, ptr %Out
  ret void
}

@Unread = internal addrspace(3) global i32 undef

define ptx_kernel void @forgets(i32 %i, ptr %Row) {
  store i32 %i, ptr addrspacecast (ptr addrspace(3) @Unread to ptr)
  %value = call i32 @pick(ptr byval([16 x i32]) align 4 %Row, i32 %i)
  store i32 %value, ptr %Row
  ret void
}
