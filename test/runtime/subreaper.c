// Orphans come back to a subreaper, as they do to PID 1 of a container. The
// compiler is still no child that its waits or its SIGCHLD handler see.
//
// RUN: %cc -O2 %s %link -o program
// RUN: %run ./program | FileCheck %s
// CHECK: report: twice: calls=20 specialized=20 variants=20 compiled=20

#include "Expect.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t Signals;
static void note(int Signal) { Signals = Signal; }

__attribute__((annotate("jit", 1))) long twice(long K) { return 2 * K; }

static void *compile(void *K) {
  EXPECT(twice((long)K) == 2 * (long)K);
  return NULL;
}

int main(void) {
  EXPECT(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
  signal(SIGCHLD, note);
  for (long K = 0; K != 20; ++K) {
    int Ends[2];
    EXPECT(pipe(Ends) == 0);
    // The thread that has started the compiler ends before it.
    pthread_t Thread;
    pthread_create(&Thread, NULL, compile, (void *)K);
    pthread_join(Thread, NULL);
    EXPECT(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);

    // Nothing else holds the program's own descriptors.
    close(Ends[1]);
    EXPECT(poll(&(struct pollfd){Ends[0], POLLIN, 0}, 1, 0) == 1);
    close(Ends[0]);
    // This ends the compiler, so the next miss starts another.
    if (K % 5 == 4)
      closefrom(3);
  }
  EXPECT(Signals == 0 && wait(NULL) == -1 && errno == ECHILD);
  return 0;
}
