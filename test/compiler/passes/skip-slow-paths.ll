; A division or a root whose result may not be wanted gets a branch around it,
; which lasts until the PTX.
;
; DEFINE: %{skip} = %compiler --variant %s --run proteus-skip-slow-paths
; RUN: %{skip} | FileCheck %s
; RUN: %compiler --variant %s --function guarded --emit ptx | FileCheck %s --check-prefix=PTX
; RUN: %compiler --variant %s --function guarded --emit ptx --disable skip-slow-paths \
; RUN:   | FileCheck %s --check-prefix=WITHOUT --implicit-check-not=bra
;
; PTX: @%p{{.*}} bra
; PTX: div.rn.f64
; PTX-NOT: selp
; WITHOUT: div.rn.f64
; WITHOUT: selp

target triple = "nvptx64-nvidia-cuda"

; What follows the division moves with it. The load stays.
; CHECK-LABEL: @guarded(
; CHECK: load double
; CHECK: br i1
; CHECK: fdiv double
; CHECK-NEXT: fmul double
; CHECK: %result = phi double [ %scaled, %{{.*}} ], [ 0.000000e+00, %{{.*}} ]
define ptx_kernel void @guarded(double %x, ptr %Data) {
  %d = load double, ptr %Data
  %nonzero = fcmp one double %d, 0.0
  %q = fdiv double %x, %d
  %scaled = fmul double %q, 3.0
  %result = select i1 %nonzero, double %scaled, double 0.0
  store double %result, ptr %Data
  ret void
}

; Two results of one branch, with a slow operation on each side.
; CHECK-LABEL: @both(
; CHECK: br i1
; CHECK: call float @llvm.sqrt
; CHECK: br label
; CHECK: fdiv float
; CHECK: %first = phi
; CHECK-NEXT: %second = phi
define ptx_kernel void @both(float %x, float %d, ptr %Out) {
  %positive = fcmp ogt float %d, 0.0
  %root = call float @llvm.sqrt.f32(float %d)
  %q = fdiv float %x, %d
  %first = select i1 %positive, float %root, float %q
  %second = select i1 %positive, float %root, float 1.0
  store volatile float %first, ptr %Out
  store volatile float %second, ptr %Out
  ret void
}

; Only the nearest condition becomes a branch.
; CHECK-LABEL: @chain(
; CHECK: fdiv
; CHECK: %first = phi
; CHECK-NEXT: %second = select
define ptx_kernel void @chain(float %x, float %d, i1 %one, i1 %other, ptr %Out) {
  %q = fdiv float %x, %d
  %first = select i1 %one, float 1.0, float %q
  %second = select i1 %other, float 2.0, float %first
  store float %second, ptr %Out
  ret void
}

; These results are wanted anyway, or are cheap.
; CHECK-LABEL: @needed(
; CHECK-NOT: br
; CHECK: ret void
define ptx_kernel void @needed(float %x, float %d, i1 %flag, ptr %Out) {
  %q = fdiv float %x, %d
  %less = fcmp olt float %q, %x
  %least = select i1 %less, float %q, float %x
  store volatile float %least, ptr %Out
  %stored = fdiv float %d, %x
  %chosen = select i1 %flag, float %stored, float 0.0
  store volatile float %chosen, ptr %Out
  store volatile float %stored, ptr %Out
  %rough = fdiv afn float 5.0, %d
  %fast = select i1 %flag, float %rough, float 0.0
  store volatile float %fast, ptr %Out
  ret void
}
