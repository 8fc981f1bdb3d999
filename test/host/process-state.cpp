// A compile neither minds nor changes the state of the process around it.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

// CHECK-DAG: report: twice(int): calls=5 specialized=5 variants=5
[[clang::annotate("jit", 1)]] int twice(int K) { return 2 * K; }

// The runtime allocates too, while it compiles this very function.
// CHECK-DAG: report: roundUp({{.*}} specialized={{[1-9]}}
[[clang::annotate("jit", 1)]] size_t roundUp(size_t Unit, size_t Size) {
  return (Size + Unit) / Unit * Unit;
}
void *operator new(size_t Size) { return malloc(roundUp(16, Size)); }
void operator delete(void *Memory) noexcept { free(Memory); }

// The plain function has no cancellation point, so the call gains none.
static void *withCancelPending(void *Result) {
  pthread_cancel(pthread_self());
  *static_cast<int *>(Result) = twice(1);
  return nullptr;
}

static void withFrequentSignals() {
  struct sigaction Interrupt = {};
  Interrupt.sa_handler = [](int) {};
  sigaction(SIGALRM, &Interrupt, nullptr);
  const itimerval Often = {{0, 500}, {0, 500}}, Never = {};
  setitimer(ITIMER_REAL, &Often, nullptr);
  EXPECT(twice(2) == 4);
  setitimer(ITIMER_REAL, &Never, nullptr);
}

static void withFloatingPointTraps() {
  feclearexcept(FE_ALL_EXCEPT);
  EXPECT(twice(3) == 6 && fetestexcept(FE_ALL_EXCEPT) == 0);
  feenableexcept(FE_ALL_EXCEPT);
  EXPECT(twice(4) == 8);
  fedisableexcept(FE_ALL_EXCEPT);
}

int main() {
  int *volatile Allocated = new int;
  delete Allocated;

  int Result = 0;
  pthread_t Thread;
  pthread_create(&Thread, nullptr, withCancelPending, &Result);
  pthread_join(Thread, nullptr);
  EXPECT(Result == 2);

  withFrequentSignals();
  withFloatingPointTraps();

  // A program that closes a standard stream expects to get its number back.
  close(STDIN_FILENO);
  EXPECT(twice(5) == 10 && open("/dev/null", O_RDONLY) == STDIN_FILENO);
}
