// Exceptions and forced unwinding pass into, out of and through variants.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s
//
// The program's own cleanups still find a private unwinder.
// RUN: %cxx %opt -S -emit-llvm %s -o - | grep '^declare.*@_Unwind_Resume' | not grep weak

#include "Expect.h"

#include <pthread.h>
#include <stdexcept>

int Unwound;
struct Guard {
  ~Guard() { ++Unwound; }
};

namespace {
struct LocalError {
  int Code;
};
} // namespace

// CHECK-DAG: report: raise({{.*}} specialized={{[4-6]}} variants=4
[[clang::annotate("jit", 1)]] int raise(int Kind) {
  const Guard G;
  if (Kind == 1)
    throw LocalError{41};
  if (Kind == 2)
    throw std::out_of_range("range");
  if (Kind == 3)
    throw 3.5;
  return Kind;
}

[[gnu::weak]] void failElsewhere(int Code) { throw LocalError{Code}; }

// CHECK-DAG: report: contain({{.*}} calls=1 specialized=1
[[clang::annotate("jit", 1)]] int contain(int Code) {
  try {
    failElsewhere(Code);
  } catch (const std::exception &) {
    return -1;
  } catch (const LocalError &E) {
    return E.Code;
  }
  return 0;
}

// CHECK-DAG: report: translate({{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1)]] int translate(int Kind) {
  try {
    return raise(Kind);
  } catch (double Value) {
    return 2 * Value;
  } catch (...) {
    const Guard G;
    throw;
  }
}

// CHECK-DAG: report: giveUp({{.*}} calls=1 specialized=1
[[noreturn, clang::annotate("jit", 1)]] void giveUp(int Code) {
  throw LocalError{Code};
}

// CHECK-DAG: report: leaveThread({{.*}} calls=1 specialized=1
[[clang::annotate("jit")]] void *leaveThread(void *Result) {
  const Guard G;
  pthread_exit(Result);
}

template <typename Error, typename Action> Error thrownBy(Action Run) {
  try {
    Run();
  } catch (const Error &E) {
    return E;
  }
  abort();
}

int main() {
  EXPECT(raise(0) == 0 && Unwound == 1);
  EXPECT(thrownBy<LocalError>([] { raise(1); }).Code == 41);
  EXPECT(thrownBy<std::logic_error>([] { raise(2); }).what()[0] == 'r');
  EXPECT(thrownBy<double>([] { raise(3); }) == 3.5 && Unwound == 4);

  EXPECT(contain(9) == 9);
  EXPECT(translate(3) == 7 && Unwound == 5);
  EXPECT(thrownBy<LocalError>([] { translate(1); }).Code == 41 && Unwound == 7);
  EXPECT(thrownBy<LocalError>([] { giveUp(8); }).Code == 8);

  pthread_t Thread;
  void *Result;
  pthread_create(&Thread, nullptr, leaveThread, &Unwound);
  pthread_join(Thread, &Result);
  EXPECT(Result == &Unwound && Unwound == 8);
}
