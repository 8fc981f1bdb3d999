// LLVMIRJitModule, with no GPU.
// RUN: %plain_cxx -std=c++17 %s -o module %link
// RUN: echo 'define i32 @seven() { ret i32 7 }' | opt -o seven.bc
// RUN: %run ./module | FileCheck %s -DCOMPILED=1
// RUN: %run ./module | FileCheck %s -DCOMPILED=0
// CHECK: report: host module {{.*}} calls=3 {{.*}} compiled=[[COMPILED]]
// RUN: %if cuda %{ %run ./module cuda | grep 'report: cuda module .* compiled=1' %}
// RUN: %if !cuda %{ not --crash ./module cuda 2>&1 | grep -E 'host-only|no CUDA toolkit' %}

#include "Inputs/Cases.h"

#include <proteus/LLVMIRJitModule.h>

using namespace proteus;

static const std::string Host = R"(
@count = internal global i32 0
declare double @cbrt(double)
define double @root(double %x) {
  %r = call double @cbrt(double %x)
  ret double %r
}
define i32 @next() {
  %old = atomicrmw add ptr @count, i32 1 monotonic
  ret i32 %old
})";

static const std::string Device = R"(
declare float @__nv_sinf(float)
define ptx_kernel void @sine(ptr %out, float %x) {
  %r = call float @__nv_sinf(float %x)
  store float %r, ptr %out
  ret void
})";

int main(int Count, char **) {
  if (Count > 1) {
    LLVMIRJitModule Module{TargetModelType::CUDA, Device};
    Module.compile(true);
    EXPECT_THROWS(InvalidArgument, "use getKernel",
                  Module.getFunction<void()>("sine"));
    return 0;
  }
  LLVMIRJitModule Module{"host", "\xEF\xBB\xBF" + Host,
                         LLVMIRInputKind::TextIR};
  auto Next = Module.getFunction<int()>("next");
  EXPECT(Module.getFunction<double(double)>("root").run(8) == 2);
  EXPECT(Next.run() == 0 && Next.run() == 1);
  EXPECT_THROWS(InvalidArgument, "no function 'cbrt'",
                Module.getFunction<void()>("cbrt"));

  const std::string Bitcode = readText("seven.bc");
  for (LLVMIRInputKind Kind :
       {LLVMIRInputKind::Auto, LLVMIRInputKind::Bitcode}) {
    auto Seven =
        LLVMIRJitModule("host", Bitcode, Kind).getFunction<int()>("seven");
    EXPECT(Seven.run() == 7);
  }

  EXPECT_THROWS(InvalidArgument, "is bitcode",
                LLVMIRJitModule("host", Bitcode, LLVMIRInputKind::TextIR));
  EXPECT_THROWS(InvalidArgument, "not LLVM bitcode",
                LLVMIRJitModule("host", Host, LLVMIRInputKind::Bitcode));
  EXPECT_THROWS(InvalidArgument, "not for host_cuda",
                LLVMIRJitModule("host_cuda", Host));
  EXPECT_THROWS(Compiler, "expected top-level entity",
                LLVMIRJitModule("host", "nonsense").compile());
  EXPECT_THROWS(Compiler, "cannot compile",
                LLVMIRJitModule("host", Bitcode.substr(0, 100)).compile());
  EXPECT_THROWS(
      Compiler, "their own value",
      LLVMIRJitModule("host",
                      "define i32 @f() { %x = add i32 %x, 1\n ret i32 %x }")
          .compile(true));
  EXPECT_THROWS(Runtime, "absent",
                LLVMIRJitModule("host",
                                "declare void @absent()\n define void @f() { "
                                "call void @absent()\n ret void }")
                    .compile());
}
