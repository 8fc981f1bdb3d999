// A forked child keeps its parent's variants and compiles more, even when
// another thread was compiling at the fork. The program's own wait sees only
// its own children.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

// CHECK: children done
// CHECK-NOT: fallback:
// CHECK: report: busy(int): calls=12 specialized=12 variants=12
// CHECK-NOT: fallback:

#include "Expect.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

[[clang::annotate("jit", 1)]] int triple(int K) { return 3 * K; }
[[clang::annotate("jit", 1)]] int busy(int K) { return K + 1; }

static void *compileMany(void *) {
  for (int K = 0; K < 12; ++K)
    EXPECT(busy(K) == K + 1);
  return nullptr;
}

static void forkAndCheck(int Value) {
  const pid_t Child = fork();
  if (Child == 0) {
    alarm(120);
    EXPECT(triple(1) == 3 && triple(Value) == 3 * Value);
    // The other thread, which the child lacks, may have been building these.
    for (int K = 0; K < 4; ++K)
      EXPECT(busy(K) == K + 1);
    exit(0);
  }
  int Status;
  EXPECT(wait(&Status) == Child && Status == 0);
}

int main() {
  forkAndCheck(2);
  EXPECT(triple(1) == 3 && triple(3) == 9);
  forkAndCheck(4);

  pthread_t Thread;
  pthread_create(&Thread, nullptr, compileMany, nullptr);
  forkAndCheck(5);
  forkAndCheck(6);
  pthread_join(Thread, nullptr);

  // A loop that waits for every child must end.
  EXPECT(waitpid(-1, nullptr, WNOHANG) == -1 && errno == ECHILD);

  // A daemon closes every descriptor, and does not wait for its children.
  signal(SIGCHLD, SIG_IGN);
  for (int Descriptor = 3; Descriptor < 256; ++Descriptor)
    close(Descriptor);
  EXPECT(triple(7) == 21);
  puts("children done");
}
