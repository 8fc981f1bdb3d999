// A miss works on the smallest thread stack and on a smaller fiber, from a cold
// cache, a warm one, and in the background.
//
// RUN: %cc %opt %s %link -Wl,-z,now -o program
// RUN: %run ./program | FileCheck %s -DFROM='compiled=2 disk_hits=0'
// RUN: %run ./program | FileCheck %s -DFROM='compiled=0 disk_hits=2'
// RUN: env PROTEUS_ASYNC_COMPILATION=1 PROTEUS_ASYNC_TEST_BLOCKING=1 PROTEUS_USE_STORED_CACHE=0 \
// RUN:   %run ./program | FileCheck %s -DFROM='compiled=2 disk_hits=0'
// CHECK: report: twice: calls=2 specialized=2 variants=2 [[FROM]]

#include "Expect.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { Page = 4096, FiberStack = 2 * Page, ThreadStack = 4 * Page };

__attribute__((annotate("jit", 1))) long twice(long K) { return 2 * K; }

static void onFiber(void) { EXPECT(twice(4) == 8); }

// The report is written on this thread's stack as well.
static void *onThread(void *Unused) {
  EXPECT(!Unused && twice(21) == 42);
  exit(0);
}

int main(void) {
  char *Memory = mmap(NULL, Page + FiberStack, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(mprotect(Memory, Page, PROT_NONE) == 0);
  ucontext_t Main, Fiber;
  getcontext(&Fiber);
  Fiber.uc_stack = (stack_t){.ss_sp = Memory + Page, .ss_size = FiberStack};
  Fiber.uc_link = &Main;
  makecontext(&Fiber, onFiber, 0);
  swapcontext(&Main, &Fiber);

  pthread_attr_t Small;
  pthread_t Thread;
  pthread_attr_init(&Small);
  EXPECT(pthread_attr_setstacksize(&Small, ThreadStack) == 0);
  EXPECT(pthread_create(&Thread, &Small, onThread, NULL) == 0);
  pthread_join(Thread, NULL);
  return 1;
}
