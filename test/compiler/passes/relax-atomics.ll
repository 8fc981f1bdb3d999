; atomicCAS loses its fence, unless it may take a lock. Other exchanges keep it.
;
; DEFINE: %{relax} = %compiler --variant %s --function
; RUN: %{relax} update | FileCheck %s --check-prefix=RELAXED
; RELAXED: cmpxchg {{.*}} syncscope("device") monotonic monotonic
; RUN: %{relax} lock | FileCheck %s --check-prefix=LOCK
; LOCK-COUNT-2: cmpxchg {{.*}} syncscope("device") acq_rel acquire
; RUN: %{relax} own | FileCheck %s --check-prefix=KEPT
; RUN: %{relax} update --disable relax-atomics | FileCheck %s --check-prefix=KEPT
; KEPT: cmpxchg ptr %0, i32 %{{[0-9a-z.]+}}, i32 %{{[0-9a-z.]+}} seq_cst seq_cst

target triple = "nvptx64-nvidia-cuda"

define internal i32 @_ZL12__iAtomicCASPiii(ptr %At, i32 %old, i32 %new) alwaysinline {
  %pair = cmpxchg ptr %At, i32 %old, i32 %new seq_cst seq_cst
  %seen = extractvalue { i32, i1 } %pair, 0
  ret i32 %seen
}

define ptx_kernel void @update(ptr %At) {
entry:
  br label %again
again:
  %old = phi i32 [ 0, %entry ], [ %seen, %again ]
  %new = mul i32 %old, 3
  %seen = call i32 @_ZL12__iAtomicCASPiii(ptr %At, i32 %old, i32 %new)
  %won = icmp eq i32 %seen, %old
  br i1 %won, label %done, label %again
done:
  ret void
}

define ptx_kernel void @lock(ptr %At) {
entry:
  br label %again
again:
  %seen = call i32 @_ZL12__iAtomicCASPiii(ptr %At, i32 0, i32 1)
  %won = icmp eq i32 %seen, 0
  br i1 %won, label %done, label %again
done:
  call i32 @_ZL12__iAtomicCASPiii(ptr %At, i32 1, i32 0)
  ret void
}

define ptx_kernel void @own(ptr %At, i32 %old, i32 %new) {
  cmpxchg ptr %At, i32 %old, i32 %new seq_cst seq_cst
  ret void
}
