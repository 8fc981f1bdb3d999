// Threads that miss together start no more compilers than they have cores.
//
// RUN: %cc -O2 %s %link -o program
// RUN: source %S/Inputs/own-compiler.sh && copy_runtime %prefix
// RUN: compiler_does 'exec %compiler "$@"'
// RUN: %run ./program | FileCheck %s
// RUN: count 1 < started
// CHECK: report: twice: calls=16 specialized=16 variants=16 compiled=16

#define _GNU_SOURCE
#include "Expect.h"

#include <pthread.h>
#include <sched.h>

enum { Threads = 16 };
static pthread_barrier_t Together;

__attribute__((annotate("jit", 1))) long twice(long K) { return 2 * K; }

static void *run(void *K) {
  pthread_barrier_wait(&Together);
  EXPECT(twice((long)K) == 2 * (long)K);
  return NULL;
}

int main(void) {
  cpu_set_t One;
  CPU_ZERO(&One);
  CPU_SET(sched_getcpu(), &One);
  EXPECT(sched_setaffinity(0, sizeof One, &One) == 0);

  pthread_t All[Threads];
  pthread_barrier_init(&Together, NULL, Threads);
  for (long K = 0; K != Threads; ++K)
    pthread_create(&All[K], NULL, run, (void *)K);
  for (long K = 0; K != Threads; ++K)
    pthread_join(All[K], NULL);
  return 0;
}
