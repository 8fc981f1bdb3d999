// The runtime uses the program's allocator, also on its own threads and under
// its lock. If that calls an annotated function, the runtime must not end up
// waiting for itself.
//
// RUN: %cxx -O2 %s %link -o program
// RUN: export PROTEUS_MAX_VARIANTS=2
//
// The compile outlasts a heartbeat of its claim on the cache entry.
// RUN: source %S/Inputs/own-compiler.sh && copy_runtime %prefix
// RUN: compiler_does 'sleep 0.7; exec %compiler "$@"'
// RUN: %run ./program | FileCheck %s
// CHECK-DAG: report: roundUp({{.*}} specialized={{[1-9]}}
// CHECK-DAG: report: release({{.*}} specialized={{[1-9]}}
// CHECK-DAG: fallback: sizeClass({{.*}}: variant limit reached
//
// Counting the first fallback for a reason allocates.
// RUN: PROTEUS_CACHE_DIR=cold PROTEUS_ASYNC_COMPILATION=1 %run ./program | FileCheck %s --check-prefix=PENDING
// PENDING: fallback: roundUp({{.*}}: compile pending
// RUN: PROTEUS_DISABLE=1 %run ./program | FileCheck %s --check-prefix=OFF
// OFF: report: roundUp({{.*}} specialized=0
//
// The first allocation may be that of the runtime itself.
// RUN: %run ./program disable | FileCheck %s --check-prefix=OFF

#include <cstdlib>
#include <proteus/Init.h>
#include <unistd.h>

[[clang::annotate("jit", 1)]] size_t roundUp(size_t Unit, size_t Size) {
  return (Size + Unit) / Unit * Unit;
}
[[clang::annotate("jit", 1)]] size_t sizeClass(size_t Size) { return Size | 7; }
[[clang::annotate("jit", 1)]] void release(bool Keep, void *Memory) {
  if (!Keep)
    free(Memory);
}

// With a malloc beside them, the operators count as safe on other threads.
extern "C" void *__libc_malloc(size_t Size);
extern "C" void *malloc(size_t Size) { return __libc_malloc(Size); }

void *operator new(size_t Size) { return malloc(roundUp(16, sizeClass(Size))); }
void operator delete(void *Memory) noexcept { release(false, Memory); }

int main(int Count, char **) {
  alarm(120);
  if (Count > 1)
    proteus::disable();
  for (size_t Size = 1; Size != 100; ++Size) {
    char *volatile Allocated = new char[Size];
    delete[] Allocated;
  }
}
