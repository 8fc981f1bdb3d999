; A counter that is known to be small is divided in 32 bits.
;
; RUN: %compiler --variant %s --function count --run proteus-narrow-divisions | FileCheck %s
; CHECK: urem i32 %{{.*}}, 1000
; CHECK: udiv i32 %{{.*}}, 7
; CHECK: sdiv i64 %below, 7
; CHECK: udiv i64 %large, 7
; CHECK: udiv i64 %i, %n
; CHECK: urem i32 %{{.*}}, 77

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @count(i64 %n, ptr %Out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %rest = urem i64 %i, 1000
  store volatile i64 %rest, ptr %Out
  %signed = sdiv i64 %i, 7
  store volatile i64 %signed, ptr %Out
  %below = add nsw i64 %i, -1
  %negative = sdiv i64 %below, 7
  store volatile i64 %negative, ptr %Out
  %large = shl nuw i64 %i, 20
  %wide = udiv i64 %large, 7
  store volatile i64 %wide, ptr %Out
  %unknown = udiv i64 %i, %n
  store volatile i64 %unknown, ptr %Out
  %short = trunc nuw i64 %i to i16
  %small = urem i16 %short, 77
  store volatile i16 %small, ptr %Out
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 5000
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The remainders of a counter stay in 32 bits although their sum has 64.
;
; RUN: %compiler --variant %s --function sum --emit ptx | FileCheck %s --check-prefix=SUM
; SUM: .entry {{.*}}sum
; SUM-NOT: mul.hi.u64
define ptx_kernel void @sum(ptr %Out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %rest = urem i32 %i, 3
  %wide = zext i32 %rest to i64
  %more = add i64 %sum, %wide
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, 40000000
  br i1 %again, label %loop, label %done
done:
  store i64 %more, ptr %Out
  ret void
}
