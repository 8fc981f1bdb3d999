#include "support/Subprocess.h"

#include "support/Cancellation.h"
#include "support/Files.h"
#include "support/Fork.h"
#include "support/Options.h"
#include "support/Signals.h"
#include "support/Text.h"

#include <algorithm>
#include <dlfcn.h>
#include <fcntl.h>
#include <functional>
#include <gnu/lib-names.h>
#include <linux/futex.h>
#include <list>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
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

/// Starts a child with clean signal settings and only the given descriptors.
class Spawner {
public:
  explicit Spawner(const std::vector<int> &Streams, short Flags = 0) {
    posix_spawn_file_actions_init(&Actions);
    // The copies lie above all targets, so that no dup2 overwrites a source.
    const int Count = static_cast<int>(Streams.size());
    for (int Fd = 0; Fd != Count; ++Fd) {
      if (Streams[Fd] < 0)
        posix_spawn_file_actions_addopen(&Actions, Fd, "/dev/null", O_RDWR, 0);
      else if (Copies.emplace_back(fcntl(Streams[Fd], F_DUPFD_CLOEXEC, Count)))
        posix_spawn_file_actions_adddup2(&Actions, Copies.back().get(), Fd);
      else
        Error = errno;
    }
#if __GLIBC_PREREQ(2, 34)
    posix_spawn_file_actions_addclosefrom_np(&Actions, Count);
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

    if (Error != 0)
      return systemFailure("run", Path, Error);
    pid_t Child = 0;
    if (int Refused =
            OwnSpawn(&Child, Path.c_str(), &Actions, &Attributes,
                     pointersTo(Arguments).data(),
                     pointersTo(environmentWith(std::move(Settings))).data()))
      return systemFailure("run", Path, Refused);
    return Child;
  }

private:
  std::vector<Descriptor> Copies;
  int Error = 0; ///< The errno of copying a descriptor.
  posix_spawn_file_actions_t Actions{};
  posix_spawnattr_t Attributes{};
};

/// Reads \p Pipe to its end, which a cancellation brings about by killing the
/// process group \p Group.
std::string readUnlessCancelled(const Descriptor &Pipe, pid_t Group) {
  constexpr int CheckMilliseconds = 20;
  std::string Output;
  for (std::array<char, 1024> Buffer{}; !isCancelled();) {
    if (pollfd Wait{Pipe.get(), POLLIN, 0};
        poll(&Wait, 1, CheckMilliseconds) <= 0)
      continue;
    ssize_t Got = read(Pipe.get(), Buffer.data(), Buffer.size());
    if (Got <= 0)
      return Output;
    Output.append(Buffer.data(), Got);
  }
  kill(-Group, SIGKILL);
  return Output;
}

Expected<ProgramOutput> runAsChild(const std::vector<std::string> &Arguments,
                                   std::vector<int> Files) {
  int Ends[2];
  if (pipe2(Ends, O_CLOEXEC) != 0)
    return systemFailure("run", Arguments[0]);
  Descriptor ReadEnd(Ends[0]), WriteEnd(Ends[1]);

  Files.insert(Files.begin(), {-1, WriteEnd.get(), WriteEnd.get()});
  Expected<pid_t> Child =
      Spawner(Files, CancellationFlag ? POSIX_SPAWN_SETPGROUP : 0)
          .start(Arguments);
  if (!Child)
    return Child.failure();
  WriteEnd = Descriptor();
  std::string Output = CancellationFlag ? readUnlessCancelled(ReadEnd, *Child)
                                        : readAll(ReadEnd.get()).value_or("");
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

constexpr size_t StackInBetween = size_t{256} << 10;

/// Runs \p Work in a process in between, which has signal settings of its own.
/// That one sends no SIGCHLD, so the application's waits do not see it. It
/// borrows our memory while this thread is suspended, as after vfork.
bool runInBetween(std::function<void()> Work) {
  auto Run = [](void *Opaque) {
    signal(SIGCHLD, SIG_DFL);
    (*static_cast<std::function<void()> *>(Opaque))();
    return 0;
  };
  std::vector<char> Stack(StackInBetween);
  BlockedSignals Blocked;
  pid_t Between =
      __clone(Run, Stack.data() + Stack.size(), CLONE_VM | CLONE_VFORK, &Work);
  if (Between > 0)
    waitFor(Between, nullptr);
  return Between > 0;
}

/// A process in between that stays, as the parent of what it has started, until
/// that has ended. A child that has called exec is always seen by wait, so this
/// one never does: it shares our memory, and runs on a stack in our heap.
struct HiddenParent {
  std::function<void()> Work;
  std::vector<char> Stack = std::vector<char>(StackInBetween);
  /// It borrows the thread-local variables of the thread that starts it, which
  /// waits until it, or the kernel on its death, has cleared this futex.
  std::atomic<int> Borrowing = 1;
  pid_t Id = 0;
};

/// Ends the borrowing, and reaps children until there is none. That is done in
/// assembly, because even errno and the stack protector are thread-local.
[[noreturn]] void reapUntilChildless(std::atomic<int> &Borrowing) {
  asm volatile(
      R"(
      movl $0, (%%rdi)
      mov %[Wake], %%esi
      mov $1, %%edx
      mov %[Futex], %%eax
      syscall
    1:
      mov $-1, %%rdi
      xor %%esi, %%esi
      mov %[AnyChild], %%edx
      xor %%r10d, %%r10d
      mov %[Wait], %%eax
      syscall
      cmp %[NoChild], %%rax
      jne 1b
      xor %%edi, %%edi
      mov %[Exit], %%eax
      syscall)"
      :
      : "D"(&Borrowing), [Wake] "i"(FUTEX_WAKE), [Futex] "i"(SYS_futex),
        [AnyChild] "i"(__WALL), [Wait] "i"(SYS_wait4), [NoChild] "i"(-ECHILD),
        [Exit] "i"(SYS_exit)
      : "memory");
  __builtin_unreachable();
}

int runAsHiddenParent(void *Opaque) {
  auto &Self = *static_cast<HiddenParent *>(Opaque);
  signal(SIGCHLD, SIG_DFL);
  setsid();
  prctl(PR_SET_NAME, "proteus-parent");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  Self.Work();
  // Its copies would keep the application's pipes and sockets open.
  constexpr long CloseRange = 436; // Since Linux 5.9.
  if (rlimit Limit{}; syscall(CloseRange, 0, ~0U, 0) != 0 &&
                      getrlimit(RLIMIT_NOFILE, &Limit) == 0)
    for (rlim_t Fd = 0; Fd != Limit.rlim_cur; ++Fd)
      syscall(SYS_close, Fd);
  reapUntilChildless(Self.Borrowing);
}

bool runInHiddenParent(std::function<void()> Work) {
  std::list<HiddenParent> Made(1);
  HiddenParent &Parent = Made.front();
  Parent.Work = std::move(Work);
  {
    BlockedSignals Blocked;
    const pid_t Id =
        __clone(runAsHiddenParent, Parent.Stack.data() + Parent.Stack.size(),
                CLONE_VM | CLONE_CHILD_CLEARTID, &Parent, nullptr, nullptr,
                &Parent.Borrowing);
    if (Id < 0)
      return false;
    while (Parent.Borrowing != 0)
      syscall(SYS_futex, &Parent.Borrowing, FUTEX_WAIT, 1, nullptr);
    Parent.Id = Id;
  }

  // A stack is freed only when its process is known to have ended.
  auto Lock = lockRuntime();
  static auto &Parents = *new std::list<HiddenParent>;
  Parents.remove_if([](const HiddenParent &Earlier) {
    return syscall(SYS_wait4, Earlier.Id, nullptr, __WCLONE | WNOHANG,
                   nullptr) != 0;
  });
  Parents.splice(Parents.end(), Made);
  return true;
}

bool adoptsOrphans() {
  int IsSubreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &IsSubreaper);
  return IsSubreaper != 0 || getpid() == 1;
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

Expected<ProgramOutput> runProgram(const std::vector<std::string> &Arguments,
                                   const std::vector<int> &Files) {
  if (Arguments.empty())
    return Failure{"no program was named to run"};
  if (!childrenAreReaped())
    return runAsChild(Arguments, Files);
  Expected<ProgramOutput> Result =
      Failure{"the run of " + Arguments[0] + " was cut short"};
  if (!runInBetween([&] { Result = runAsChild(Arguments, Files); }))
    return systemFailure("run", Arguments[0]);
  return Result;
}

Expected<pid_t> startDetached(const std::vector<std::string> &Arguments,
                              const std::vector<int> &Streams,
                              std::vector<std::string> Settings) {
  Spawner Starter(Streams, POSIX_SPAWN_SETSID);
  // Under Valgrind and QEMU the memory is not shared, and this stays.
  Expected<pid_t> Started = 0;
  if (!runInBetween(
          [&] { Started = Starter.start(Arguments, std::move(Settings)); }))
    return systemFailure("run", Arguments[0]);
  return Started;
}

Expected<pid_t> startHidden(const std::vector<std::string> &Arguments,
                            const std::vector<int> &Streams) {
  if (!adoptsOrphans())
    return startDetached(Arguments, Streams);
  Spawner Starter(Streams, POSIX_SPAWN_SETSID);
  Expected<pid_t> Started = 0;
  if (!runInHiddenParent([&] { Started = Starter.start(Arguments); }))
    return systemFailure("run", Arguments[0]);
  return Started;
}

} // namespace proteus
