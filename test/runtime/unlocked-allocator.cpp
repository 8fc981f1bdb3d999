// A program's own operator new may have no lock, so the runtime calls it only
// on the program's threads, even if compiles are to run in the background.
//
// RUN: %cxx -O2 %s %link -o program
// RUN: PROTEUS_ASYNC_COMPILATION=1 %run ./program | FileCheck %s
//
// Here the address of malloc lies in the executable too.
// RUN: %cxx -O2 -fno-pie -no-pie %s %link -o fixed
// RUN: PROTEUS_ASYNC_COMPILATION=1 PROTEUS_CACHE_DIR=cold %run ./fixed | FileCheck %s
// CHECK: calls on other threads: 0
// CHECK: report: scale({{.*}} specialized={{[1-9]}}

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

static std::atomic<int> OnOtherThreads;

static void noteCall() { OnOtherThreads += gettid() != getpid(); }

void *operator new(size_t Size) {
  noteCall();
  void *(*volatile Allocate)(size_t) = malloc;
  return Allocate(Size);
}
void operator delete(void *Memory) noexcept {
  noteCall();
  free(Memory);
}

[[clang::annotate("jit", 1)]] int scale(int Factor, int Value) {
  return Factor * Value;
}

int main(int Count, char **) {
  // A runtime with a C++ library of its own does compile in the background.
  for (int Value = 0; Value != 200; ++Value) {
    if (scale(Count + 2, Value) != 3 * Value)
      return 1;
    usleep(10000);
  }
  printf("calls on other threads: %d\n", OnOtherThreads.load());
}
