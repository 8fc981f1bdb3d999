target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

declare i32 @__nv_abs(i32)

define void @fill(i32* %out, i32 %value) {
  %result = call i32 @__nv_abs(i32 %value)
  store i32 %result, i32* %out
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{void (i32*, i32)* @fill, !"kernel", i32 1}
!nvvmir.version = !{!1}
!1 = !{i32 2, i32 0}
