// Under a sanitizer a correct program is clean, and a bug inside an annotated
// function is still reported.
//
// REQUIRES: sanitizers
// DEFINE: %{typical} = %S/Inputs/typical.cpp %S/Inputs/weights.cpp
// RUN: %cxx -O1 -fsanitize=address,undefined -fno-sanitize-recover %{typical} %link -o clean
// RUN: %run ./clean | FileCheck %s --check-prefix=CLEAN
// CLEAN: fallback: energy({{.*}}: built with a sanitizer: calls=3
//
// RUN: %cxx -O1 -fsanitize=address %s %link -o address
// RUN: not %run ./address 2>&1 | FileCheck %s --check-prefix=ADDRESS
// RUN: %cxx -O1 -fsanitize=undefined %s %link -o undefined
// RUN: %run ./undefined 2>&1 | FileCheck %s --check-prefix=UNDEFINED
// RUN: %cxx -O1 -fsanitize=thread %s %link -o thread
// RUN: not %run setarch -R ./thread 2>&1 | FileCheck %s --check-prefix=THREAD
// RUN: %cxx -O1 -fsanitize=memory %s %link -o memory
// RUN: not %run setarch -R ./memory 2>&1 | FileCheck %s --check-prefix=MEMORY

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

// ADDRESS: heap-buffer-overflow
// ADDRESS: #{{[01]}} {{.*}}positive
// MEMORY: use-of-uninitialized-value
// MEMORY-NEXT: #0 {{.*}}positive
[[gnu::noinline, clang::annotate("jit", 2)]] void positive(const int *Values,
                                                           int Index) {
  if (Values[Index] > 0)
    puts("positive");
}

[[gnu::noinline, clang::annotate("jit", 1)]] int successor(int K) {
  // UNDEFINED: sanitizers.cpp:[[@LINE+1]]:{{.*}} signed integer overflow
  return K + 1;
}

int Unguarded;

// THREAD: data race
// THREAD: #0 {{.*}}race
[[gnu::noinline, clang::annotate("jit")]] void *race(void *) {
  ++Unguarded;
  return nullptr;
}

int main() {
#if __has_feature(thread_sanitizer)
  pthread_t Thread;
  pthread_create(&Thread, nullptr, race, nullptr);
  race(nullptr);
  pthread_join(Thread, nullptr);
#endif
  int *Values = static_cast<int *>(malloc(4 * sizeof(int)));
  positive(Values, __has_feature(address_sanitizer) ? 4 : 3);
  free(Values);
  printf("%d\n", successor(__INT_MAX__));
}
