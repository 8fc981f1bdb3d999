; A recursive function takes in a small callee, but none with a local array.
;
; RUN: %compiler --variant %s --run proteus-hold-recursive-calls,proteus-inline | FileCheck %s
; CHECK-LABEL: @kernel(
; CHECK: alloca [64 x i32]
; CHECK-NOT: call i32 @table
; CHECK-LABEL: define {{.*}} @descend(
; CHECK-NOT: alloca
; CHECK-NOT: call i32 @small
; CHECK: call i32 @table({{.*}}) #[[HELD:[0-9]+]]
; CHECK: attributes #[[HELD]] = { noinline

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(i32 %n, ptr %Out) {
  %first = call i32 @table(i32 %n)
  %second = call i32 @descend(i32 %first)
  store i32 %second, ptr %Out
  ret void
}

define i32 @descend(i32 %n) noinline {
  %less = call i32 @small(i32 %n)
  %done = icmp eq i32 %less, 0
  br i1 %done, label %leaf, label %deeper
leaf:
  %value = call i32 @table(i32 %n)
  ret i32 %value
deeper:
  %below = call i32 @descend(i32 %less)
  %sum = xor i32 %below, %n
  ret i32 %sum
}

define internal i32 @small(i32 %n) {
  %less = add i32 %n, -1
  ret i32 %less
}

define internal i32 @table(i32 %n) {
  %Table = alloca [64 x i32]
  %at = getelementptr i32, ptr %Table, i32 %n
  store i32 %n, ptr %at
  %value = load i32, ptr %Table
  ret i32 %value
}
