// Exceptions pass through variants under LLVM's libunwind, whether it is shared
// or linked into the program.
//
// REQUIRES: libc++
// RUN: %cxx %opt -stdlib=libc++ -c %s -o program.o
// RUN: %plain_cxx program.o -stdlib=libc++ --rtlib=compiler-rt --unwindlib=libunwind %link -o shared
// RUN: %run ./shared 2>&1 | FileCheck %s --implicit-check-not=libunwind
// RUN: %plain_cxx program.o -nostdlib++ --rtlib=compiler-rt --unwindlib=none -l:libc++.a -l:libunwind.a -Wl,--exclude-libs=ALL %link -o static
// RUN: %run ./static 2>&1 | FileCheck %s --implicit-check-not=libunwind

#include "Expect.h"

int Unwound;
struct Guard {
  ~Guard() { ++Unwound; }
};

// The variant has a copy of this function, and so more than one frame.
[[gnu::noinline]] static void fail(int Code) {
  const Guard G;
  if (Code != 0)
    throw Code;
}

// CHECK: report: pass(int): calls=3 specialized=3 variants=3
[[clang::annotate("jit", 1)]] void pass(int Code) {
  const Guard G;
  fail(Code);
}

int main() {
  for (int Code = 1; Code <= 3; ++Code) {
    int Caught = 0;
    try {
      pass(Code);
    } catch (int Thrown) {
      Caught = Thrown;
    }
    EXPECT(Caught == Code && Unwound == 2 * Code);
  }
}
