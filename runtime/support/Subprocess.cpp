#include "support/Subprocess.h"

#include "support/Files.h"
#include "support/Options.h"
#include "support/Signals.h"
#include "support/Text.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Sanitizers take clone for a fork, but leave this name of it alone.
extern "C" int __clone(int (*Run)(void *), void *Stack, int Flags, void *Data,
                       ...);

namespace proteus {
namespace {

/// Starts a child with clean signal settings and one descriptor for its output.
class Spawner {
public:
  explicit Spawner(int Output) {
    posix_spawn_file_actions_init(&Actions);
    posix_spawn_file_actions_adddup2(&Actions, Output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&Actions, Output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&Actions, STDIN_FILENO, "/dev/null",
                                     O_RDONLY, 0);
#if __GLIBC_PREREQ(2, 34)
    posix_spawn_file_actions_addclosefrom_np(&Actions, STDERR_FILENO + 1);
#endif

    sigset_t Signals;
    posix_spawnattr_init(&Attributes);
    sigemptyset(&Signals);
    posix_spawnattr_setsigmask(&Attributes, &Signals);
    sigfillset(&Signals);
    posix_spawnattr_setsigdefault(&Attributes, &Signals);
    posix_spawnattr_setflags(&Attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  Spawner(const Spawner &) = delete;
  Spawner &operator=(const Spawner &) = delete;
  ~Spawner() {
    posix_spawnattr_destroy(&Attributes);
    posix_spawn_file_actions_destroy(&Actions);
  }

  Expected<pid_t> start(const std::vector<std::string> &Arguments) const {
    std::string Path = Arguments[0];
    if (Path.find('/') == std::string::npos)
      Path = findProgram(Path);
    if (Path.empty())
      return Failure{"cannot run " + Arguments[0] + ": it is not on PATH"};

    std::vector<char *> Argv;
    Argv.reserve(Arguments.size() + 1);
    for (const std::string &Argument : Arguments)
      Argv.push_back(const_cast<char *>(Argument.c_str()));
    Argv.push_back(nullptr);

    pid_t Child = 0;
    if (int Error = posix_spawn(&Child, Path.c_str(), &Actions, &Attributes,
                                Argv.data(), environ))
      return systemFailure("run", Path, Error);
    return Child;
  }

private:
  posix_spawn_file_actions_t Actions{};
  posix_spawnattr_t Attributes{};
};

Expected<ProgramOutput> runAsChild(const std::vector<std::string> &Arguments) {
  int Ends[2];
  if (pipe2(Ends, O_CLOEXEC) != 0)
    return systemFailure("make a pipe for", Arguments[0]);
  Descriptor ReadEnd(Ends[0]), WriteEnd(Ends[1]);

  Expected<pid_t> Child = Spawner(WriteEnd.get()).start(Arguments);
  if (!Child)
    return Child.failure();
  WriteEnd = Descriptor();
  std::string Output = readAll(ReadEnd.get()).value_or("");
  ReadEnd = Descriptor();

  int How = 0;
  if (TEMP_FAILURE_RETRY(waitpid(*Child, &How, 0)) < 0)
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

/// Runs the program from a process in between, which has signal settings of its
/// own. That one sends no SIGCHLD, so the application's waits do not see it. It
/// borrows our memory while this thread is suspended, as after vfork.
Expected<ProgramOutput>
runAsGrandchild(const std::vector<std::string> &Arguments) {
  struct Job {
    const std::vector<std::string> &Arguments;
    Expected<ProgramOutput> Result;
  } Work{Arguments, Failure{"the run of " + Arguments[0] + " was cut short"}};
  auto Run = [](void *Opaque) {
    Job &Work = *static_cast<Job *>(Opaque);
    signal(SIGCHLD, SIG_DFL);
    Work.Result = runAsChild(Work.Arguments);
    return 0;
  };

  std::vector<char> Stack(size_t{256} << 10);
  BlockedSignals Blocked;
  pid_t Between = __clone(Run, Stack.data() + Stack.size(),
                          CLONE_VM | CLONE_VFORK | CLONE_FILES, &Work);
  if (Between < 0)
    return systemFailure("run", Arguments[0]);
  waitpid(Between, nullptr, __WALL);
  return std::move(Work.Result);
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
  return childrenAreReaped() ? runAsGrandchild(Arguments)
                             : runAsChild(Arguments);
}

} // namespace proteus
