; The promise of finite values is withdrawn if fixed values break it.
;
; DEFINE: %{fix} = %compiler --variant %s --run \
; DEFINE:   proteus-drop-finite-math,proteus-fix-scalars,proteus-simplify,proteus-restore-finite-math,instcombine
; RUN: %{fix} --set Scale=4 | FileCheck %s --check-prefix=FINITE
; FINITE: fadd fast float %x, 2.500000e-01
; RUN: %{fix} --set Scale=0 | FileCheck %s --check-prefix=INFINITE
; INFINITE: %sum = fadd reassoc nsz arcp contract afn float %x, 0x7FF0000000000000
; INFINITE: store float %sum

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @offset(float nofpclass(nan inf) %Scale, float %x, ptr %Out) {
  %inverse = fdiv fast float 1.0, %Scale
  %sum = fadd fast float %x, %inverse
  store float %sum, ptr %Out
  ret void
}
