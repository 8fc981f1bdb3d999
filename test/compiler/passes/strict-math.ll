; REQUIRES: cuda
; RUN: %compiler --variant %s --strict-math --run proteus-strict-math | FileCheck %s
; RUN: %compiler --variant %s --run proteus-strict-math | FileCheck %s --check-prefix=USUAL

target triple = "nvptx64-nvidia-cuda"

; CHECK:      [[SUM:%.*]] = fadd float
; CHECK-NEXT: [[PRODUCT:%.*]] = fmul float [[SUM]],
; CHECK-NEXT: fadd float [[PRODUCT]],
; USUAL:      fadd fast float
; USUAL-NEXT: @llvm.fmuladd
define ptx_kernel void @kernel(float %a, float %b, ptr %out) {
  %sum = fadd fast float %a, %b
  %fused = call float @llvm.fmuladd.f32(float %sum, float %a, float %b)
  store float %fused, ptr %out
  ret void
}
