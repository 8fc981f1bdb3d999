; Scalars, fields and the launch shape become constants.
;
; RUN: %compiler --variant %s --set n=3 --run proteus-fix-scalars | FileCheck %s --check-prefix=SCALAR
; SCALAR: mul i32 %field, 3
; RUN: %compiler --variant %s --set Config.1=7 --run proteus-fix-objects,proteus-simplify \
; RUN:   | FileCheck %s --check-prefix=FIELD
; FIELD: mul i32 %n, 7
; RUN: %compiler --variant %s --block 96 --run proteus-fold-launch-shape | FileCheck %s --check-prefix=SHAPE
; SHAPE: call range(i32 0, 96) i32 @llvm.nvvm.read.ptx.sreg.tid.x
; SHAPE: store volatile i32 96,
; RUN: %compiler --variant %s --block 32,3 --min-blocks 2 --run proteus-set-launch-bounds \
; RUN:   | FileCheck %s --check-prefix=BOUNDS
; BOUNDS: "nvvm.maxntid"="96" "nvvm.minctasm"="2"

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @scale(i32 %n, ptr byval({i32, i32}) %Config, ptr %Out) {
  %at = getelementptr i8, ptr %Config, i64 4
  %field = load i32, ptr %at
  %product = mul i32 %field, %n
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  store volatile i32 %product, ptr %Out
  store volatile i32 %thread, ptr %Out
  store volatile i32 %threads, ptr %Out
  ret void
}
