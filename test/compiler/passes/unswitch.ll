; A condition leaves a loop only if it stays the same there, the threads that
; fail it have nothing to do, and no thread waits for another.
;
; RUN: %compiler --variant %s --run proteus-unswitch | FileCheck %s --implicit-check-not=freeze
;
; CHECK-LABEL: define {{.*}} @guarded
; CHECK: [[ACTIVE:%.*]] = freeze i1 %active
; CHECK-NEXT: br i1 [[ACTIVE]], label %{{.*}}, label %done
; CHECK: loop:
; CHECK-NOT: br
; CHECK: load float
;
; CHECK-LABEL: define {{.*}} @changing
; CHECK-LABEL: define {{.*}} @busy
; CHECK-LABEL: define {{.*}} @barrier
; CHECK-LABEL: define {{.*}} @shuffle

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @guarded(i32 %n, i32 %i, ptr %Data) {
entry:
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi float [ 1.0, %entry ], [ %merged, %latch ]
  %active = icmp slt i32 %i, %n
  br i1 %active, label %work, label %latch
work:
  %place = getelementptr float, ptr %Data, i32 %j
  %value = load float, ptr %place
  %added = fadd float %sum, %value
  br label %latch
latch:
  %merged = phi float [ %sum, %loop ], [ %added, %work ]
  %next = add nsw i32 %j, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store float %merged, ptr %Data
  ret void
}

define ptx_kernel void @changing(i32 %n, i32 %i, ptr %Data) {
entry:
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %latch ]
  %active = icmp slt i32 %i, %j
  br i1 %active, label %work, label %latch
work:
  store i32 %j, ptr %Data
  br label %latch
latch:
  %next = add nsw i32 %j, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define ptx_kernel void @busy(i32 %n, i32 %i, ptr %Data) {
entry:
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %latch ]
  %active = icmp slt i32 %i, %n
  br i1 %active, label %work, label %latch
work:
  store i32 %j, ptr %Data
  br label %latch
latch:
  %old = atomicrmw add ptr %Data, i32 1 monotonic
  %next = add nsw i32 %j, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define ptx_kernel void @barrier(i32 %n, i32 %i, ptr %Data) {
entry:
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %latch ]
  %active = icmp slt i32 %i, %n
  br i1 %active, label %work, label %latch
work:
  store i32 %j, ptr %Data
  br label %latch
latch:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add nsw i32 %j, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define ptx_kernel void @shuffle(i32 %n, i32 %i, ptr %Data) {
entry:
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %latch ]
  %active = icmp slt i32 %i, %n
  br i1 %active, label %work, label %latch
work:
  %other = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 3, i32 %j, i32 1, i32 31)
  store i32 %other, ptr %Data
  br label %latch
latch:
  %next = add nsw i32 %j, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
