// A forked worker writes its report, also if it ends without exit handlers.
//
// RUN: %cc %opt %s %link -o program
// RUN: %run ./program | sort | FileCheck %s --implicit-check-not=report:
// CHECK: report: triple: calls=1 specialized=1
// CHECK: report: triple: calls=20 specialized=20
// CHECK: report: triple: calls=30 specialized=30

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((annotate("jit", 1))) int triple(int K) { return 3 * K; }

int main(void) {
  int Wrong = triple(1) != 3;
  // The first worker calls nothing, like a child whose exec failed.
  for (int Calls = 0; Calls <= 30; Calls += Calls ? 10 : 20) {
    if (fork() == 0) {
      for (int I = 0; I != Calls; ++I)
        Wrong |= triple(1) != 3;
      if (Calls == 30)
        _Exit(Wrong);
      _exit(Wrong);
    }
    int Status = 1;
    wait(&Status);
    Wrong |= Status;
  }
  return Wrong;
}
