// The application does not notice the compiler's process: it has no child to
// wait for, gets no SIGCHLD, and may close descriptors that are not its own.
//
// RUN: %cc -O2 %s %link -o program
// RUN: %run ./program | FileCheck %s
// CHECK: report: twice: calls=2 specialized=2 variants=2 compiled=2

#include "Expect.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t Signals;
static void note(int Signal) { Signals = Signal; }

__attribute__((annotate("jit", 1))) int twice(int K) { return 2 * K; }

int main(void) {
  signal(SIGCHLD, note);
  EXPECT(twice(1) == 2);
  EXPECT(wait(NULL) == -1 && errno == ECHILD);

  int Own = open("own", O_RDWR | O_CREAT, 0600);
  for (int Fd = 3; Fd != 32; ++Fd)
    dup2(Own, Fd);
  EXPECT(twice(2) == 4);
  for (int Fd = 3; Fd != 32; ++Fd)
    EXPECT(lseek(Fd, 0, SEEK_END) == 0);
  EXPECT(Signals == 0);
  return 0;
}
