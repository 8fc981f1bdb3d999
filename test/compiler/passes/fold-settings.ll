; Numbers in __constant__ memory that are worth knowing are folded into a second
; body, which runs if the kernel finds that they are as guessed.
;
; DEFINE: %{fold} = %compiler --variant %s --run proteus-prepare-globals,proteus-fold-settings
; RUN: %{fold} --emit summary | FileCheck %s --check-prefix=LIST --implicit-check-not=setting
; RUN: %{fold} | FileCheck %s --check-prefix=NONE --implicit-check-not=icmp
; RUN: %{fold} --settings 8,0x40800000 | FileCheck %s --check-prefix=FOLD
; RUN: %{fold} --function labelled --emit summary | FileCheck %s --check-prefix=LABEL
;
; The two divisors count. The summand, the element that depends on the thread,
; and the variable that a kernel can write do not.
; LIST: setting: 4 bytes at 0 of variable
; LIST: setting: 4 bytes at 4 of variable
;
; NONE: udiv i32
;
; FOLD-LABEL: @divide(
; FOLD-DAG: icmp eq i32 {{.*}}, 8
; FOLD-DAG: icmp eq i32 {{.*}}, 1082130432
; FOLD-DAG: lshr i32 %thread{{.*}}, 3
; FOLD-DAG: fmul float {{.*}}, 2.500000e-01
; FOLD-DAG: udiv i32 %thread{{.*}}, %width
; FOLD-DAG: fdiv float {{.*}}, %volume
;
; LABEL-NOT: setting

target triple = "nvptx64-nvidia-cuda"

@Mesh = external addrspace(4) externally_initialized constant [8 x i32], align 4
@Step = external addrspace(1) externally_initialized global i32, align 4

define ptx_kernel void @divide(ptr %Out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %width = load i32, ptr addrspacecast (ptr addrspace(4) @Mesh to ptr)
  %volume = load float, ptr getelementptr (i32, ptr addrspacecast (ptr addrspace(4) @Mesh to ptr), i32 1)
  %offset = load float, ptr getelementptr (i32, ptr addrspacecast (ptr addrspace(4) @Mesh to ptr), i32 2)
  %element = getelementptr i32, ptr addrspacecast (ptr addrspace(4) @Mesh to ptr), i32 %thread
  %own = load i32, ptr %element
  %step = load i32, ptr addrspacecast (ptr addrspace(1) @Step to ptr)
  %row = udiv i32 %thread, %width
  %part = urem i32 %row, %own
  %rest = urem i32 %part, %step
  %mass = uitofp i32 %rest to float
  %density = fdiv float %mass, %volume
  %result = fadd float %density, %offset
  store float %result, ptr %Out
  ret void
}

; A second body would define the label twice.
define ptx_kernel void @labelled(ptr %Out) {
  call void asm sideeffect "again: bra again;", ""()
  %width = load i32, ptr addrspacecast (ptr addrspace(4) @Mesh to ptr)
  %row = udiv i32 1000, %width
  store i32 %row, ptr %Out
  ret void
}
