// One kernel in each kind of source.

#ifndef PROTEUS_TEST_PROGRAMS_H
#define PROTEUS_TEST_PROGRAMS_H

#include "Cases.h"

#include <proteus/Program.h>

inline const std::string FillCpp = R"(
extern "C" __global__ void fill(int *Out, int Value) { Out[threadIdx.x] = Value; }
template <typename T> __global__ void twice(T *Data) { *Data *= 2; }
)";

inline const std::string FillPtx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry fill(.param .u64 Out, .param .u32 Value) {
  .reg .b64 %rd;
  .reg .b32 %r;
  ld.param.u64 %rd, [Out];
  ld.param.u32 %r, [Value];
  st.u32 [%rd], %r;
  ret;
}
)";

inline const std::string NvvmLayout =
    "target datalayout = \"e-i64:64-i128:128-v16:16-v32:32-n16:32:64\"\n";
inline const std::string NvvmTail = R"(
target triple = "nvptx64-nvidia-cuda"
!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
)";

/// A kernel that stores %result, which \p Body computes from %value.
inline std::string nvvmKernel(const std::string &Body,
                              const std::string &Declarations = "") {
  return NvvmLayout + NvvmTail + Declarations +
         "\ndefine void @fill(i32* %out, i32 %value) {\n" + Body + R"(
  store i32 %result, i32* %out
  ret void
}
@llvm.used = appending global [1 x i8*]
    [i8* bitcast (void (i32*, i32)* @fill to i8*)], section "llvm.metadata"
!nvvm.annotations = !{!1}
!1 = !{void (i32*, i32)* @fill, !"kernel", i32 1}
)";
}

inline const std::string FillNvvm = nvvmKernel("%result = add i32 %value, 0");
inline const std::string AbsNvvm = nvvmKernel(
    "%result = call i32 @__nv_abs(i32 %value)", "declare i32 @__nv_abs(i32)");

inline const std::string CallerCpp = R"(
extern __device__ int triple(int);
template <int N> __global__ void call(int *Out) { *Out = triple(N); }
)";
inline const std::string CalleeCpp =
    "__device__ int triple(int X) { return 3 * X; }";

inline proteus::ProgramOptions forArch(const char *Arch = "sm_90") {
  proteus::ProgramOptions Options;
  Options.Arch = Arch;
  return Options;
}

inline bool isCubin(const proteus::ObjectCode &Code) {
  return Code.kind() == proteus::ObjectKind::Cubin &&
         Code.code().compare(0, 4, "\177ELF") == 0;
}

#endif
