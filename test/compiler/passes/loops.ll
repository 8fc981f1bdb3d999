; A short loop is unrolled whole, and what does not change leaves a long one.
;
; DEFINE: %{unroll} = %compiler --variant %s --run proteus-fix-scalars,proteus-simplify,proteus-unroll
; RUN: %{unroll} --set n=3 | FileCheck %s --check-prefix=SHORT --implicit-check-not=" phi "
; SHORT-COUNT-3: store i32
; RUN: %{unroll} --set n=1000 | FileCheck %s --check-prefix=LONG
; LONG: "llvm.loop.unroll.count", i32 8
; RUN: %{unroll} --set n=3 --unroll less | FileCheck %s --check-prefix=LESS
; LESS: "llvm.loop.unroll.disable"
; RUN: %compiler --variant %s --run proteus-hoist | FileCheck %s --check-prefix=HOIST
; HOIST: mul i32 %x, %x
; HOIST: loop:

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @fill(i32 %n, i32 %x, ptr %Out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %square = mul i32 %x, %x
  %at = getelementptr inbounds i32, ptr %Out, i32 %i
  store i32 %square, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
