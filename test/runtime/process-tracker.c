// compute-sanitizer and ncu preload a library that follows the application's
// children, and hangs on ours. Such a library sees nothing of the compiler.
//
// RUN: %plain_cc -DTRACKER -shared -fPIC %s -o tracker.so
// RUN: %cc -O2 %s %link -o program
// RUN: %run env LD_PRELOAD=$PWD/tracker.so ./program 2>&1 | FileCheck %s --implicit-check-not=tracker:
// CHECK: tracker: loaded
// CHECK: report: twice: calls=1 specialized=1 variants=1 compiled=1

#include "Expect.h"

#ifdef TRACKER
__attribute__((constructor)) static void load(void) {
  fputs("tracker: loaded\n", stderr);
  EXPECT(!getenv("TRACKER_IS_IN_A_PARENT"));
  setenv("TRACKER_IS_IN_A_PARENT", "1", 1);
}

#define FORBID(Name)                                                           \
  void forbid_##Name(void) __asm__(#Name);                                     \
  void forbid_##Name(void) {                                                   \
    fputs("tracker: saw " #Name "\n", stderr);                                 \
    abort();                                                                   \
  }
FORBID(fork)
FORBID(posix_spawn)
FORBID(waitpid)
#else
__attribute__((annotate("jit", 1))) int twice(int K) { return 2 * K; }

int main(void) { EXPECT(twice(1) == 2); }
#endif
