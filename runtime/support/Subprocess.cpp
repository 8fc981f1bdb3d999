#include "support/Subprocess.h"

#include "support/Files.h"
#include "support/Options.h"
#include "support/Signals.h"
#include "support/Text.h"

#include <algorithm>
#include <dlfcn.h>
#include <fcntl.h>
#include <functional>
#include <gnu/lib-names.h>
#include <sched.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// Sanitizers take clone for a fork, but leave this name of it alone.
extern "C" int __clone(int (*Run)(void *), void *Stack, int Flags, void *Data,
                       ...);

namespace proteus {
namespace {

// Tools that follow an application's children, as compute-sanitizer and ncu do,
// replace posix_spawn and waitpid, and hang on a child whose start they missed.
// Ours are kept from them altogether.

decltype(&posix_spawn) findOwnSpawn() noexcept {
  void *Library = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  void *Found = Library ? dlsym(Library, "posix_spawn") : nullptr;
  return Found ? reinterpret_cast<decltype(&posix_spawn)>(Found) : posix_spawn;
}

/// Found at load: later, another thread may hold the loader's lock and be
/// waiting for this one's compile.
const auto OwnSpawn = findOwnSpawn();

bool waitFor(pid_t Child, int *How) {
  return TEMP_FAILURE_RETRY(syscall(SYS_wait4, Child, How, __WALL, nullptr)) >=
         0;
}

std::vector<std::string> environmentWith(std::vector<std::string> Settings) {
  // Profilers and MPI tools that are preloaded are meant for the application.
  Settings.emplace_back("LD_PRELOAD=");
  std::vector<std::string> All = Settings;
  for (char **Entry = environ; Entry && *Entry && !getauxval(AT_SECURE);
       ++Entry) {
    std::string_view Text = *Entry;
    if (std::ranges::none_of(Settings, [&](const std::string &Setting) {
          return Setting.starts_with(Text.substr(0, Text.find('=') + 1));
        }))
      All.emplace_back(Text);
  }
  return All;
}

std::vector<char *> pointersTo(const std::vector<std::string> &Strings) {
  std::vector<char *> Pointers;
  Pointers.reserve(Strings.size() + 1);
  for (const std::string &S : Strings)
    Pointers.push_back(const_cast<char *>(S.c_str()));
  Pointers.push_back(nullptr);
  return Pointers;
}

/// Starts a child with clean signal settings and no descriptors but three.
class Spawner {
public:
  explicit Spawner(const std::array<int, 3> &Streams, short Flags = 0) {
    posix_spawn_file_actions_init(&Actions);
    // Copies above 2, in case the application has closed its own streams.
    for (int Fd = 0; Fd != 3; ++Fd) {
      Copies[Fd] = Descriptor(fcntl(Streams[Fd], F_DUPFD_CLOEXEC, 3));
      if (Copies[Fd])
        posix_spawn_file_actions_adddup2(&Actions, Copies[Fd].get(), Fd);
      else
        posix_spawn_file_actions_addopen(&Actions, Fd, "/dev/null", O_RDWR, 0);
    }
#if __GLIBC_PREREQ(2, 34)
    posix_spawn_file_actions_addclosefrom_np(&Actions, STDERR_FILENO + 1);
#endif

    sigset_t Signals;
    posix_spawnattr_init(&Attributes);
    sigemptyset(&Signals);
    posix_spawnattr_setsigmask(&Attributes, &Signals);
    sigfillset(&Signals);
    posix_spawnattr_setsigdefault(&Attributes, &Signals);
    posix_spawnattr_setflags(&Attributes, Flags | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
  }
  Spawner(const Spawner &) = delete;
  Spawner &operator=(const Spawner &) = delete;
  ~Spawner() {
    posix_spawnattr_destroy(&Attributes);
    posix_spawn_file_actions_destroy(&Actions);
  }

  Expected<pid_t> start(const std::vector<std::string> &Arguments,
                        std::vector<std::string> Settings = {}) const {
    std::string Path = Arguments[0];
    if (Path.find('/') == std::string::npos)
      Path = findProgram(Path);
    if (Path.empty())
      return Failure{"cannot run " + Arguments[0] + ": it is not on PATH"};

    pid_t Child = 0;
    if (int Error =
            OwnSpawn(&Child, Path.c_str(), &Actions, &Attributes,
                     pointersTo(Arguments).data(),
                     pointersTo(environmentWith(std::move(Settings))).data()))
      return systemFailure("run", Path, Error);
    return Child;
  }

private:
  std::array<Descriptor, 3> Copies;
  posix_spawn_file_actions_t Actions{};
  posix_spawnattr_t Attributes{};
};

Expected<ProgramOutput> runAsChild(const std::vector<std::string> &Arguments) {
  int Ends[2];
  if (pipe2(Ends, O_CLOEXEC) != 0)
    return systemFailure("make a pipe for", Arguments[0]);
  Descriptor ReadEnd(Ends[0]), WriteEnd(Ends[1]);

  Expected<pid_t> Child =
      Spawner({-1, WriteEnd.get(), WriteEnd.get()}).start(Arguments);
  if (!Child)
    return Child.failure();
  WriteEnd = Descriptor();
  std::string Output = readAll(ReadEnd.get()).value_or("");
  ReadEnd = Descriptor();

  int How = 0;
  if (!waitFor(*Child, &How))
    return systemFailure("get the exit status of", Arguments[0]);
  return ProgramOutput{WIFEXITED(How) ? WEXITSTATUS(How) : 128 + WTERMSIG(How),
                       std::move(Output)};
}

/// Whether the kernel or a handler may take a child's exit status before we do.
bool childrenAreReaped() {
  struct sigaction Action{};
  sigaction(SIGCHLD, nullptr, &Action);
  return Action.sa_handler != SIG_DFL || (Action.sa_flags & SA_NOCLDWAIT);
}

/// Runs \p Work in a process in between, which has signal settings of its own.
/// That one sends no SIGCHLD, so the application's waits do not see it. It
/// borrows our memory while this thread is suspended, as after vfork.
bool runInBetween(std::function<void()> Work) {
  auto Run = [](void *Opaque) {
    signal(SIGCHLD, SIG_DFL);
    (*static_cast<std::function<void()> *>(Opaque))();
    return 0;
  };
  std::vector<char> Stack(size_t{256} << 10);
  BlockedSignals Blocked;
  pid_t Between =
      __clone(Run, Stack.data() + Stack.size(), CLONE_VM | CLONE_VFORK, &Work);
  if (Between > 0)
    waitFor(Between, nullptr);
  return Between > 0;
}

} // namespace

std::string findProgram(const std::string &Name) {
  std::string Folders = environmentValue("PATH");
  if (Folders.empty())
    Folders = "/usr/bin:/bin";
  for (std::string_view Folder : split(Folders, ':')) {
    std::string Path = std::string(Folder.empty() ? "." : Folder) + "/" + Name;
    struct stat Info{};
    if (stat(Path.c_str(), &Info) == 0 && S_ISREG(Info.st_mode) &&
        access(Path.c_str(), X_OK) == 0)
      return absolutePath(Path);
  }
  return {};
}

Expected<ProgramOutput> runProgram(const std::vector<std::string> &Arguments) {
  if (Arguments.empty())
    return Failure{"no program was named to run"};
  if (!childrenAreReaped())
    return runAsChild(Arguments);
  Expected<ProgramOutput> Result =
      Failure{"the run of " + Arguments[0] + " was cut short"};
  if (!runInBetween([&] { Result = runAsChild(Arguments); }))
    return systemFailure("run", Arguments[0]);
  return Result;
}

Expected<pid_t> startDetached(const std::vector<std::string> &Arguments,
                              const std::array<int, 3> &Streams,
                              std::vector<std::string> Settings) {
  Spawner Starter(Streams, POSIX_SPAWN_SETSID);
  // Under Valgrind and QEMU the memory is not shared, and this stays.
  Expected<pid_t> Started = 0;
  if (!runInBetween(
          [&] { Started = Starter.start(Arguments, std::move(Settings)); }))
    return systemFailure("run", Arguments[0]);
  return Started;
}

} // namespace proteus
