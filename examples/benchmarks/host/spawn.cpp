// Prints the time and the peak memory of a program. A child starts with its
// parent's peak, so a larger parent such as Python would hide the difference.
//
//   spawn PROGRAM

#include "Measure.h"

#include <cstdlib>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int Argc, char **Argv) {
  if (Argc != 2) {
    std::fputs("usage: spawn PROGRAM\n", stderr);
    return 2;
  }
  rusage Usage{};
  const double Seconds = medianSeconds(101, [&] {
    pid_t Child;
    int Status;
    if (posix_spawn(&Child, Argv[1], nullptr, nullptr, Argv + 1, environ) !=
            0 ||
        wait4(Child, &Status, 0, &Usage) != Child || Status != 0) {
      std::fprintf(stderr, "%s failed\n", Argv[1]);
      std::exit(1);
    }
  });
  print("ms", 1e3 * Seconds);
  print("megabytes", Usage.ru_maxrss * 1024 / 1e6);
}
