; Neighbouring accesses share an address, learn their alignment and are merged.
;
; RUN: %compiler --variant %s --run proteus-share-addresses | FileCheck %s --check-prefix=SHARE
; SHARE: [[NEXT:%.*]] = getelementptr i8, ptr %row, i64 4096
; SHARE: store i32 2, ptr [[NEXT]]
; The index of the third store may wrap, so it keeps its own address.
; SHARE: store i32 3, ptr %wrapped
; RUN: %compiler --variant %s --function pairs --run proteus-align-accesses | FileCheck %s --check-prefix=ALIGN
; ALIGN: store i32 1, ptr %at, align 8
; ALIGN: store i32 2, ptr %second, align 4
; RUN: %compiler --variant %s --function pairs --run proteus-align-accesses,proteus-widen-accesses \
; RUN:   | FileCheck %s --check-prefix=WIDE
; WIDE: store <2 x i32> <i32 1, i32 2>

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @rows(i32 %k, ptr %Out) {
  %index = mul nsw i32 %k, 1024
  %row = getelementptr i32, ptr %Out, i32 %index
  store i32 1, ptr %row
  %k1 = add nsw i32 %k, 1
  %index1 = mul nsw i32 %k1, 1024
  %row1 = getelementptr i32, ptr %Out, i32 %index1
  store i32 2, ptr %row1
  %k2 = add i32 %k, 2
  %index2 = mul nsw i32 %k2, 1024
  %wrapped = getelementptr i32, ptr %Out, i32 %index2
  store i32 3, ptr %wrapped
  ret void
}

define ptx_kernel void @pairs(ptr align 16 %Out, ptr %End) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %Out, %entry ], [ %next, %loop ]
  store i32 1, ptr %at, align 4
  %second = getelementptr i8, ptr %at, i64 4
  store i32 2, ptr %second, align 4
  %next = getelementptr i8, ptr %at, i64 8
  %more = icmp ult ptr %next, %End
  br i1 %more, label %loop, label %done
done:
  ret void
}
