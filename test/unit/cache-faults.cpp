// Fails each system call of the cache in turn with each error, and kills
// writers at each call and at random. No value may come back wrong, and the
// next sound run must repair the folder.

#include "../cache/Inputs/Fixture.h"
#include "cache/DiskCache.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <random>
#include <sys/syscall.h>

using namespace proteus;
using namespace proteus::cache;

constexpr int Kill = -1;
static std::atomic<int> CallsUntilFault = -1;
static int Fault = 0;
static bool FaultLasts = false;

static bool faultIsDue() {
  if (CallsUntilFault < 0)
    return false;
  if (CallsUntilFault-- > 0)
    return false;
  if (Fault == Kill)
    raise(SIGKILL);
  CallsUntilFault = FaultLasts ? 0 : -1;
  errno = Fault;
  return true;
}

// Each of these takes the place of the C library's function in this program.
#define INTERCEPT(Name, Number)                                                \
  extern "C" long faulty##Number(long, long, long, long) __asm__(Name);        \
  long faulty##Number(long A, long B, long C, long D) {                        \
    bool IsLog =                                                               \
        (Number) == SYS_write && static_cast<int>(A) == STDERR_FILENO;         \
    return !IsLog && faultIsDue() ? -1 : syscall(Number, A, B, C, D);          \
  }
INTERCEPT("openat", SYS_openat)
INTERCEPT("read", SYS_read)
INTERCEPT("pread", SYS_pread64)
INTERCEPT("write", SYS_write)
INTERCEPT("fstat", SYS_fstat)
INTERCEPT("fstatat", SYS_newfstatat)
INTERCEPT("fchmod", SYS_fchmod)
INTERCEPT("mkdirat", SYS_mkdirat)
INTERCEPT("renameat", SYS_renameat)
INTERCEPT("unlinkat", SYS_unlinkat)
INTERCEPT("utimensat", SYS_utimensat)

/// The descriptor is gone even when close fails.
extern "C" int faultyClose(int) __asm__("close");
int faultyClose(int Fd) {
  long Result = syscall(SYS_close, Fd);
  return faultIsDue() ? -1 : Result;
}

static Options cacheOptions() {
  std::vector<std::string> Warnings;
  Options Opts = readOptions(Warnings);
  Opts.CacheMaxEntries = 1;
  return Opts;
}

/// Returns whether it had to build.
static bool fetch(DiskCache &Cache, int Number, size_t Size = 100) {
  bool Built = false;
  Expected<CacheEntry> Entry = Cache.loadOrBuild(key(Number), [&] {
    Built = true;
    return CacheEntry{{}, value(Number, Size)};
  });
  EXPECT(Entry && Entry->Data == value(Number, Size));
  return Built;
}

static void expectRepair() {
  Log Strict(/*Strict=*/true, /*Verbose=*/false);
  DiskCache Cache(cacheOptions(), Strict);
  EXPECT(fetch(Cache, 99) && !fetch(Cache, 99));

  // A lock whose owner was killed before naming itself goes only by age.
  const Store Entries = storeFor(cacheOptions());
  for (const auto &Item :
       std::filesystem::directory_iterator(".proteus/pending")) {
    EXPECT(Item.path().extension() == ".lock" && Item.file_size() == 0);
    last_write_time(Item, Item.last_write_time() - std::chrono::hours(1));
  }
  EXPECT(Entries.prune(Store::NoLimit) && leftovers(Entries) == 0);
  EXPECT(Entries.size()->Entries == 1);
  std::filesystem::remove_all(".proteus");
}

/// A cold miss, a hit, and a miss that evicts. Returns whether the fault came.
static bool runWithFault(int Call) {
  pid_t Child = inChild([&] {
    dup2(open("log", O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
    Log Messages(/*Strict=*/false, /*Verbose=*/false);
    DiskCache Cache(cacheOptions(), Messages);
    CallsUntilFault = Call;
    for (int Number : {1, 1, 2})
      fetch(Cache, Number);
    _exit(CallsUntilFault > 0 ? 42 : 0);
  });
  int How = 0;
  waitpid(Child, &How, 0);
  const std::string Said = *readFile("log");
  EXPECT(Said.empty() || Said.starts_with("proteus: warning: disk cache: "));
  EXPECT(std::ranges::count(Said, '\n') <= 1);
  expectRepair();
  if (WIFEXITED(How) && WEXITSTATUS(How) == 42)
    return false;
  EXPECT(How == 0 || (Fault == Kill && WTERMSIG(How) == SIGKILL));
  return true;
}

static void killAtRandom() {
  constexpr size_t Size = 200000;
  Log Strict(/*Strict=*/true, /*Verbose=*/false);
  DiskCache Cache(cacheOptions(), Strict);
  std::minstd_rand Random(std::random_device{}());
  for (int Round = 0; Round < 100; ++Round) {
    pid_t Writer = inChild([&] {
      for (int I = 0;; ++I)
        Cache.store(key(I % 2), {{}, value(I % 2, Size)});
    });
    usleep(Random() % 5000);
    kill(Writer, SIGKILL);
    waitpid(Writer, nullptr, 0);
    const Store Entries = storeFor(cacheOptions());
    const Expected<std::vector<EntryFile>> Files = Entries.list();
    for (const EntryFile &File : *Files)
      EXPECT(Entries.examine(File.Key));
    fetch(Cache, Round % 2, Size);
  }
  expectRepair();
}

int main() {
  for (auto [Error, Lasts] : {std::pair{Kill, false},
                              {EIO, false},
                              {ESTALE, false},
                              {ENOENT, false},
                              {EINTR, false},
                              {EACCES, true},
                              {ENOSPC, true},
                              {EDQUOT, true},
                              {EROFS, true},
                              {EMFILE, false}}) {
    Fault = Error;
    FaultLasts = Lasts;
    int Call = 0;
    while (runWithFault(Call))
      ++Call;
    EXPECT(Call > 50);
  }
  killAtRandom();
}
