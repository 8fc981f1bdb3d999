; A pointer from memory is global, unless an on-chip address may have got there.
;
; DEFINE: %{ptx} = %compiler --variant %s --emit ptx --function
; RUN: %{ptx} rows | FileCheck %s --check-prefix=GLOBAL
; GLOBAL: st.global.b32
; RUN: %{ptx} stores_local | FileCheck %s --check-prefix=GENERIC
; RUN: %{ptx} stores_shared | FileCheck %s --check-prefix=GENERIC
; RUN: %{ptx} stores_number | FileCheck %s --check-prefix=GENERIC
; RUN: %{ptx} converts | FileCheck %s --check-prefix=GENERIC
; GENERIC: st.b32

target triple = "nvptx64-nvidia-cuda"

@Tile = internal addrspace(3) global [32 x i32] undef

define internal void @write(ptr %Table) alwaysinline {
  %row = load volatile ptr, ptr %Table
  store i32 1, ptr %row
  ret void
}

define ptx_kernel void @rows(ptr %Table) {
  store volatile i32 0, ptr addrspacecast (ptr addrspace(3) @Tile to ptr)
  call void @write(ptr %Table)
  ret void
}

define ptx_kernel void @stores_local(ptr %Table) {
  %Local = alloca i32
  store ptr %Local, ptr %Table
  call void @write(ptr %Table)
  store volatile i8 0, ptr %Table
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
}

define ptx_kernel void @stores_shared(ptr %Table) {
  store ptr addrspacecast (ptr addrspace(3) @Tile to ptr), ptr %Table
  call void @write(ptr %Table)
  ret void
}

define ptx_kernel void @stores_number(ptr %Table) {
  store i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @Tile to ptr) to i64), ptr %Table
  call void @write(ptr %Table)
  ret void
}

define ptx_kernel void @converts(ptr %Table) {
  %address = call i64 asm "cvta.shared.u64 $0, 0;", "=l"()
  store i64 %address, ptr %Table
  call void @write(ptr %Table)
  ret void
}
