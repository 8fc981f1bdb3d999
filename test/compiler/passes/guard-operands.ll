; Operands are hidden while values are fixed. Harmless ones come out as
; constants, and harmful ones as values that no compiler knows.
;
; RUN: %compiler --variant %s --run proteus-guard-operands | FileCheck %s --check-prefix=HIDDEN
; HIDDEN: [[D:%.*]] = call i32 @llvm.proteus.guard.critical{{.*}}(i32 %d, i32 %d)
; HIDDEN: sdiv i32 %{{[0-9]+}}, [[D]]
; HIDDEN: shl i32 %x, %masked
;
; DEFINE: %{fix} = %compiler --variant %s \
; DEFINE:   --run proteus-guard-operands,proteus-fix-scalars,proteus-simplify,proteus-release-operands
; RUN: %{fix} --set d=5 --set f=2.5 | FileCheck %s --check-prefix=FOLDED --implicit-check-not=__proteus_zero
; FOLDED: sdiv i32 %x, 5
; FOLDED: lshr i32 %x, 1
; FOLDED: store volatile i32 5,
;
; RUN: %{fix} | FileCheck %s --check-prefix=OPEN --implicit-check-not=__proteus_zero
; OPEN: sdiv i32 %x, %d
; OPEN: fptosi float %twice
;
; The amount of the shift and the float are harmful only after folding.
; RUN: %{fix} --set d=0 --set f=2e9 | FileCheck %s --check-prefix=KEPT --implicit-check-not=" poison"
; RUN: %{fix} --set d=-1 --set f=nan | FileCheck %s --check-prefix=KEPT --implicit-check-not=" poison"
; KEPT: load i64, ptr addrspace(4) {{.*}}@__proteus_zero
; KEPT: sdiv i32 %{{[0-9]+}}, %
; KEPT: lshr i32 %x, %
; KEPT: fptosi float %
;
; RUN: %{fix} --set x=0 | FileCheck %s --check-prefix=DIVIDEND
; DIVIDEND: sdiv i32 %{{.*}}, %d
;
; RUN: %{fix} --function rotate | FileCheck %s --check-prefix=ROTATE
; ROTATE: call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 %n)
;
; A product with infinity is not known, but its kind is. ptxas would fold the
; shift wrongly if it saw the amount.
; RUN: %{fix} --function products --set f=inf --set n=64 | FileCheck %s --check-prefix=PRODUCTS
; PRODUCTS: @__proteus_zero
; PRODUCTS: fptosi float %
; PRODUCTS-NOT: asm
; PRODUCTS: shl i64 %wide, %
;
; RUN: %compiler --variant %s --function widened --run proteus-guard-operands | grep 'zext i32 %n to i64'

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @operations(i32 %x, i32 %d, float %f, ptr %Out) {
  %quotient = sdiv i32 %x, %d
  store volatile i32 %quotient, ptr %Out
  %amount = add i32 %d, -4
  %shifted = lshr i32 %x, %amount
  store volatile i32 %shifted, ptr %Out
  %twice = fmul float %f, 2.0
  %number = fptosi float %twice to i32
  store volatile i32 %number, ptr %Out
  %masked = and i32 %d, 31
  %safe = shl i32 %x, %masked
  store volatile i32 %safe, ptr %Out
  ret void
}

define ptx_kernel void @rotate(i32 %x, i32 %n, ptr %Out) {
  %left = shl i32 %x, %n
  %rest = sub i32 32, %n
  %right = lshr i32 %x, %rest
  %both = or i32 %left, %right
  store i32 %both, ptr %Out
  ret void
}

define ptx_kernel void @products(float %f, float %g, i64 %x, i64 %n, ptr %Out) {
  %product = fmul float %f, %g
  %number = fptosi float %product to i32
  store volatile i32 %number, ptr %Out
  %wide = mul i64 %x, 4294967297
  %shifted = shl i64 %wide, %n
  store volatile i64 %shifted, ptr %Out
  ret void
}

define ptx_kernel void @widened(i64 %x, i32 %n, ptr %Out) {
  %amount = zext i32 %n to i64
  %shifted = lshr i64 %x, %amount
  store i64 %shifted, ptr %Out
  ret void
}
