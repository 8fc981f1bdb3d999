// Of many processes one builds, and no holder can block the others for good.

#include "../cache/Inputs/Fixture.h"
#include "cache/Claim.h"
#include "cache/Pending.h"

#include <atomic>
#include <csignal>
#include <sys/mman.h>
#include <sys/stat.h>

using namespace proteus;
using namespace proteus::cache;
using namespace std::chrono_literals;

/// A test that had to sit this out would be ended by its alarm.
constexpr auto Never = 1h;

struct Counters {
  std::atomic<int> Builds, Holding;
};

static const Store Entries("cache");
static Counters *Shared;

static pid_t startHolder(int Number) {
  Shared->Holding = 0;
  pid_t Holder = inChild([&] {
    alarm(120);
    Claim Turn(*Entries.createRoot(), key(Number), {10ms, Never, Never});
    Shared->Holding = 1;
    pause();
  });
  while (!Shared->Holding)
    std::this_thread::sleep_for(1ms);
  return Holder;
}

/// How many of 16 processes build, when they start together.
static int countBuilds(int Number, const ClaimTimes &Times) {
  Shared->Builds = 0;
  std::vector<pid_t> Ranks(16);
  for (pid_t &Rank : Ranks)
    Rank = inChild([&] {
      alarm(120);
      Claim Turn(*Entries.createRoot(), key(Number), Times);
      if (hits(Entries, Number))
        return;
      ++Shared->Builds;
      std::this_thread::sleep_for(100ms);
      EXPECT(Entries.set(key(Number), value(Number)));
    });
  for (pid_t Rank : Ranks)
    EXPECT(succeeds(Rank));
  return Shared->Builds;
}

static void end(pid_t Holder) {
  kill(Holder, SIGKILL);
  waitpid(Holder, nullptr, 0);
}

int main() {
  Shared = new (mmap(nullptr, sizeof(Counters), PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Counters;
  const ClaimTimes Patient{10ms, Never, Never};
  EXPECT(countBuilds(1, Patient) == 1 && leftovers(Entries) == 0);

  // A killed holder on this host is noticed at once, reaped or not.
  end(startHolder(2));
  EXPECT(countBuilds(2, Patient) == 1 && leftovers(Entries) == 0);
  pid_t Holder = startHolder(3);
  kill(Holder, SIGKILL);
  EXPECT(countBuilds(3, Patient) == 1 && leftovers(Entries) == 0);
  end(Holder);

  // One on another host is noticed by its silence.
  EXPECT(writeAll(Entries.openRoot()
                      ->openChild(PendingFolder)
                      ->createFile(lockName(key(4), 0))
                      .get(),
                  "0123456789abcdef-1"));
  EXPECT(countBuilds(4, {10ms, 1s, Never}) == 1 && leftovers(Entries) == 0);

  // So is a lock that an earlier job left, by its age.
  const std::string Old = "cache/pending/" + lockName(key(6), 0);
  EXPECT(writeFile(Old, "0123456789abcdef-1") && chmod(Old.c_str(), 0600) == 0);
  std::filesystem::last_write_time(Old, std::filesystem::last_write_time(Old) -
                                            2 * Never);
  EXPECT(countBuilds(6, Patient) == 1 && leftovers(Entries) == 0);

  // One that lives keeps its lock, but is not waited for without end.
  Holder = startHolder(5);
  EXPECT(countBuilds(5, {10ms, 1s, 1500ms}) >= 1 && hits(Entries, 5));
  EXPECT(leftovers(Entries) == 1);
  end(Holder);
}
