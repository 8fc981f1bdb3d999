// No writer of a shared file erases another's update, wherever it is killed or
// stopped.

#include "../cache/Inputs/Fixture.h"
#include "cache/Update.h"

#include <csignal>

using namespace proteus;
using namespace proteus::cache;

static const Store Entries("cache");

static std::string mark(int Rank) { return "<" + std::to_string(Rank) + ">"; }

/// Appends the mark of \p Rank. Raises \p Signal, unless it is 0, between the
/// read that is made under the claim and the write.
static void append(const std::string &Name, int Rank, int Signal = 0) {
  int Calls = 0;
  EXPECT(update(*Entries.createRoot(), "tuned", Name,
                [&](const std::optional<std::string> &Present) {
                  ++Calls;
                  if (Signal != 0 && Calls > 1 && leftovers(Entries) != 0)
                    raise(std::exchange(Signal, 0));
                  return Present.value_or("") + mark(Rank);
                }));
}

static std::string textOf(const std::string &Name) {
  return *readFile("cache/tuned/" + Name);
}

static void aStoppedWriterStartsAgain() {
  const pid_t Stopped = inChild([] { append("stopped", 1, SIGSTOP); });
  int How = 0;
  EXPECT(waitpid(Stopped, &How, WUNTRACED) == Stopped && WIFSTOPPED(How));
  append("stopped", 2);
  kill(Stopped, SIGCONT);
  EXPECT(succeeds(Stopped));
  EXPECT(textOf("stopped") == "<2><1>");
  EXPECT(leftovers(Entries) == 0);
}

static void manyRanksSomeKilled() {
  std::vector<pid_t> Ranks(64);
  for (int Rank = 0; Rank != 64; ++Rank)
    Ranks[Rank] =
        inChild([&] { append("ranks", Rank, Rank % 8 == 0 ? SIGKILL : 0); });
  std::vector<int> Finished;
  for (int Rank = 0; Rank != 64; ++Rank)
    if (succeeds(Ranks[Rank]))
      Finished.push_back(Rank);
  EXPECT(Finished.size() == 56);
  for (int Rank : Finished) {
    const size_t At = textOf("ranks").find(mark(Rank));
    EXPECT(At != std::string::npos && At == textOf("ranks").rfind(mark(Rank)));
  }
}

int main() {
  aStoppedWriterStartsAgain();
  manyRanksSomeKilled();
}
