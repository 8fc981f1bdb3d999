; Long copies and fills go in units as wide as both places are aligned.
;
; RUN: %compiler --variant %s --run proteus-expand-copies | FileCheck %s
; CHECK-LABEL: @straight(
; CHECK-COUNT-8: load i64
; CHECK-COUNT-16: store i64
; CHECK: call void @llvm.memcpy{{.*}} i64 3, i1 false)
; CHECK-LABEL: @local(
; CHECK: alloca [1024 x i32], align 16
; CHECK: phi i64
; CHECK: store <4 x i32>
; CHECK-NOT: call
; CHECK-LABEL: @variable(
; CHECK: icmp ne i64
; CHECK: load i32
; CHECK: [[REST:%.*]] = and i64 %n, 3
; CHECK: call void @llvm.memcpy{{.*}} i64 [[REST]],
; CHECK-LABEL: @untouched(
; CHECK-NEXT: call
; CHECK-NEXT: call
; CHECK-NEXT: call
; CHECK-NEXT: ret

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @straight(ptr align 16 %Out, ptr %In) {
  call void @llvm.memcpy.p0.p0.i64(ptr %Out, ptr align 8 %In, i64 131, i1 false)
  ret void
}

define ptx_kernel void @local() {
  %Local = alloca [1024 x i32], align 4
  call void @llvm.memset.p0.i64(ptr %Local, i8 1, i64 4096, i1 false)
  ret void
}

define ptx_kernel void @variable(ptr align 4 %Out, ptr align 4 %In, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %Out, ptr %In, i64 %n, i1 false)
  ret void
}

define ptx_kernel void @untouched(ptr align 16 %Out, ptr align 16 %In, ptr %Bytes) {
  call void @llvm.memcpy.p0.p0.i64(ptr %Out, ptr %In, i64 256, i1 true)
  call void @llvm.memmove.p0.p0.i64(ptr %Out, ptr %In, i64 256, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %Out, ptr %Bytes, i64 256, i1 false)
  ret void
}
