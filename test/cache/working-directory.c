// The folder is fixed against the working directory at first use.
//
// RUN: %cc -O1 %s %link -o app
// RUN: mkdir first second
// RUN: %run ./app | grep 'specialized=2'
// RUN: find first/.proteus -name '*.entry' | count 2
// RUN: find . -name .proteus | count 1

#include "Expect.h"

#include <unistd.h>

__attribute__((annotate("jit", 1), noinline)) int twice(int N) { return 2 * N; }

int main(void) {
  EXPECT(chdir("first") == 0 && twice(1) == 2);
  EXPECT(chdir("../second") == 0 && twice(2) == 4);
  return 0;
}
