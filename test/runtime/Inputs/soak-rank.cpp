// rank SEED ROUNDS: checks annotated calls from several threads. With 0 rounds
// it goes on until the file "end" exists, also builds and destroys source
// modules, and prints its resident pages and its descriptors after each round.

#include "Expect.h"

#include <proteus/LLVMIRJitModule.h>

#include <dirent.h>
#include <pthread.h>
#include <unistd.h>

namespace {

// More than the cache holds, so that compiles and evictions never cease.
constexpr int Values = 48;

[[clang::annotate("jit", 1)]] long series(int Count, long Step) {
  long Sum = 0;
  for (int I = 1; I <= Count; ++I)
    Sum += I * Step;
  return Sum;
}

void *call(void *Seed) {
  const auto Step = reinterpret_cast<long>(Seed);
  const int Count = int(Step % Values);
  for (int Repeat = 0; Repeat != 20; ++Repeat) {
    EXPECT(series(Count, Step) == Step * Count * (Count + 1) / 2);
    usleep(1000);
  }
  return nullptr;
}

void buildModule(int Round) {
  const std::string Text =
      "define i32 @round() { ret i32 " + std::to_string(Round) + " }";
  try {
    proteus::LLVMIRJitModule Module{"host", Text};
    EXPECT(Module.getFunction<int()>("round").run() == Round);
  } catch (const proteus::Error &Failure) {
    // Its compiler was killed or stopped.
    fprintf(stderr, "proteus: %s\n", Failure.what());
  }
}

void printUsage() {
  long Descriptors = 0;
  DIR *Open = opendir("/proc/self/fd");
  while (readdir(Open))
    ++Descriptors;
  closedir(Open);
  char Pages[128] = "";
  FILE *Memory = fopen("/proc/self/statm", "r");
  EXPECT(fgets(Pages, sizeof Pages, Memory));
  fclose(Memory);
  printf("%ld %s", Descriptors, Pages);
}

} // namespace

int main(int, char **Words) {
  srandom(strtol(Words[1], nullptr, 10));
  const long Rounds = strtol(Words[2], nullptr, 10);
  for (int Round = 0; Rounds ? Round != Rounds : access("end", F_OK); ++Round) {
    pthread_t Threads[4];
    for (pthread_t &Thread : Threads)
      EXPECT(pthread_create(&Thread, nullptr, call,
                            reinterpret_cast<void *>(random())) == 0);
    for (pthread_t Thread : Threads)
      pthread_join(Thread, nullptr);
    if (Rounds == 0) {
      buildModule(Round);
      printUsage();
      usleep(100000);
    }
  }
}
