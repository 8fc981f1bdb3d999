// The cost of one warm call of a trivial function, from one thread and from
// two.

#include "Measure.h"

#include <thread>

__attribute__((noinline, annotate("jit", "Step"))) long advance(int Step,
                                                                long Position) {
  return Position + Step;
}

static double nanosecondsPerCall(long &Position) {
  constexpr int Calls = 1000000;
  const int Step = fromInput(3);
  return 1e9 / Calls * medianSeconds(21, [&] {
           long Local = 0;
           for (int I = 0; I < Calls; ++I)
             Local = advance(Step, Local);
           Position += Local;
         });
}

int main() {
  long Mine = 0, Theirs = 0;
  print("one_thread_ns", nanosecondsPerCall(Mine));

  double TheirTime = 0;
  std::thread Other([&] { TheirTime = nanosecondsPerCall(Theirs); });
  const double MyTime = nanosecondsPerCall(Mine);
  Other.join();
  print("two_threads_ns", (MyTime + TheirTime) / 2);
  print("checksum", Mine + Theirs);
}
