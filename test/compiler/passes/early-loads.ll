; Loads move ahead of divisions and branches, where they are sure to run and to
; read the same.
;
; DEFINE: %{move} = %compiler --variant %s --run proteus-early-loads
; RUN: %{move} --function ahead | FileCheck %s --check-prefix=AHEAD
; RUN: %{move} --function ahead --unroll less | FileCheck %s --check-prefix=STAYS
; RUN: %{move} --function written | FileCheck %s --check-prefix=WRITTEN
; RUN: %{move} --function barrier | FileCheck %s --check-prefix=BARRIER
; RUN: %{move} --function conditional | FileCheck %s --check-prefix=CONDITIONAL
; RUN: %{move} --function after_loop | FileCheck %s --check-prefix=LOOP
; RUN: %{move} --function dependent | FileCheck %s --check-prefix=DEPENDENT
; RUN: %{move} --function wide | FileCheck %s --check-prefix=DENSE
; RUN: %{move} --function wide --block 32 --grid 1 --occupancy sparse | FileCheck %s --check-prefix=SPARSE

target triple = "nvptx64-nvidia-cuda"

; AHEAD: %b = load
; AHEAD-NEXT: %next = getelementptr
; AHEAD-NEXT: %c = load
; AHEAD-NEXT: %q = fdiv
; STAYS: %q = fdiv
; STAYS: %b = load
define ptx_kernel void @ahead(double %x, ptr noalias %In, ptr noalias %Out) {
entry:
  %q = fdiv double 2.0, %x
  store double %q, ptr %Out
  %b = load double, ptr %In
  %small = fcmp olt double %b, %q
  br i1 %small, label %side, label %join
side:
  store double %b, ptr %Out
  br label %join
join:
  %next = getelementptr double, ptr %In, i64 1
  %c = load double, ptr %next
  store double %c, ptr %Out
  ret void
}

; WRITTEN-LABEL: @written(
; WRITTEN: join:
; WRITTEN-NEXT: %b = load
define ptx_kernel void @written(i1 %flag, ptr %In, ptr %Out) {
entry:
  br i1 %flag, label %side, label %join
side:
  store double 1.0, ptr %Out
  br label %join
join:
  %b = load double, ptr %In
  store double %b, ptr %Out
  ret void
}

; BARRIER-LABEL: @barrier(
; BARRIER: call void @llvm.nvvm.barrier
; BARRIER-NEXT: %b = load
; BARRIER: load volatile
; BARRIER-NEXT: %c = load
define ptx_kernel void @barrier(double %x, ptr noalias %In, ptr noalias %Out) {
  %q = fdiv double 2.0, %x
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %b = load double, ptr %In
  %r = fdiv double %q, %b
  %flag = load volatile i32, ptr %Out
  %c = load double, ptr %In
  %sum = fadd double %r, %c
  store double %sum, ptr %Out
  ret void
}

; CONDITIONAL-LABEL: @conditional(
; CONDITIONAL: side:
; CONDITIONAL-NEXT: %b = load
define ptx_kernel void @conditional(i1 %flag, ptr noalias %In, ptr noalias %Out) {
entry:
  br i1 %flag, label %side, label %join
side:
  %b = load double, ptr %In
  store double %b, ptr %Out
  br label %join
join:
  ret void
}

; LOOP-LABEL: @after_loop(
; LOOP: done:
; LOOP-NEXT: %b = load
define ptx_kernel void @after_loop(double %x, ptr noalias %In, ptr noalias %Out) {
entry:
  %q = fdiv double 2.0, %x
  br label %loop
loop:
  %y = phi double [ %q, %entry ], [ %half, %loop ]
  %half = fmul double %y, 0.5
  %more = fcmp ogt double %half, 1.0
  br i1 %more, label %loop, label %done
done:
  %b = load double, ptr %In
  store double %b, ptr %Out
  ret void
}

; DEPENDENT-LABEL: @dependent(
; DEPENDENT: %q = fdiv
; DEPENDENT: %b = load
define ptx_kernel void @dependent(double %x, ptr noalias %In, ptr noalias %Out) {
  %q = fdiv double 2.0, %x
  %index = fptosi double %q to i64
  %at = getelementptr double, ptr %In, i64 %index
  %b = load double, ptr %at
  store double %b, ptr %Out
  ret void
}

; Each of these takes 16 registers.
; DENSE-LABEL: @wide(
; DENSE: %b = load
; DENSE-NEXT: %q = fdiv
; DENSE-NEXT: %c = load
; SPARSE-LABEL: @wide(
; SPARSE: %c = load
; SPARSE-NEXT: %q = fdiv
define ptx_kernel void @wide(double %x, ptr %In, ptr %Other, ptr %Out) {
  %q = fdiv double 2.0, %x
  %b = load <8 x double>, ptr %In
  %c = load <8 x double>, ptr %Other
  %sum = fadd <8 x double> %b, %c
  %all = insertelement <8 x double> %sum, double %q, i32 0
  store <8 x double> %all, ptr %Out
  ret void
}
