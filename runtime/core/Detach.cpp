#include "core/Detach.h"

#include "support/Files.h"
#include "support/Signals.h"

#include <algorithm>
#include <climits>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <link.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

// clone under the name that sanitizers leave alone: they take clone for a fork.
extern "C" int __clone(int (*Run)(void *), void *Stack, int Flags, void *Data,
                       ...);

namespace proteus {
namespace {

constinit std::array<char, PATH_MAX> OwnFile{};

/// At load time, since the loader's name for us may be a relative path.
__attribute__((constructor(101))) void findOwnFile() {
  Dl_info Info{};
  link_map *Map = nullptr;
  dladdr1(OwnFile.data(), &Info, reinterpret_cast<void **>(&Map),
          RTLD_DL_LINKMAP);
  std::string_view Name = Map && *Map->l_name ? Map->l_name : "/proc/self/exe";
  if (Name.starts_with('/') || !realpath(Map->l_name, OwnFile.data()))
    Name.copy(OwnFile.data(), OwnFile.size() - 1);
}

std::vector<char *> pointersTo(const std::vector<std::string> &Strings) {
  std::vector<char *> Pointers;
  Pointers.reserve(Strings.size() + 1);
  for (const std::string &S : Strings)
    Pointers.push_back(const_cast<char *>(S.c_str()));
  Pointers.push_back(nullptr);
  return Pointers;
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

struct Spawn {
  Spawn() {
    posix_spawn_file_actions_init(&Actions);
    posix_spawnattr_init(&Attributes);
  }
  Spawn(const Spawn &) = delete;
  Spawn &operator=(const Spawn &) = delete;
  ~Spawn() {
    posix_spawnattr_destroy(&Attributes);
    posix_spawn_file_actions_destroy(&Actions);
  }

  posix_spawn_file_actions_t Actions{};
  posix_spawnattr_t Attributes{};
  std::vector<char *> Arguments, Environment;
  pid_t Started = 0;
  int Error = ECHILD;
};

} // namespace

std::string installedPath(const std::string &Relative) {
  std::error_code Ignored;
  std::filesystem::path File =
      std::filesystem::weakly_canonical(OwnFile.data(), Ignored);
  return File.parent_path().parent_path() / Relative;
}

Expected<pid_t> startDetached(const std::vector<std::string> &Arguments,
                              const std::array<int, 3> &Streams,
                              const std::vector<std::string> &Settings) {
  Spawn Job;
  std::vector<std::string> Environment = environmentWith(Settings);
  Job.Arguments = pointersTo(Arguments);
  Job.Environment = pointersTo(Environment);

  // Copies above 2, in case the application has closed its own streams.
  std::array<Descriptor, 3> Copies;
  for (int Fd = 0; Fd != 3; ++Fd) {
    Copies[Fd] = Descriptor(fcntl(Streams[Fd], F_DUPFD_CLOEXEC, 3));
    if (Copies[Fd])
      posix_spawn_file_actions_adddup2(&Job.Actions, Copies[Fd].get(), Fd);
    else
      posix_spawn_file_actions_addopen(&Job.Actions, Fd, "/dev/null", O_RDWR,
                                       0);
  }
  posix_spawn_file_actions_addclosefrom_np(&Job.Actions, 3);
  sigset_t Signals;
  sigemptyset(&Signals);
  posix_spawnattr_setsigmask(&Job.Attributes, &Signals);
  sigfillset(&Signals);
  posix_spawnattr_setsigdefault(&Job.Attributes, &Signals);
  posix_spawnattr_setflags(&Job.Attributes, POSIX_SPAWN_SETSIGMASK |
                                                POSIX_SPAWN_SETSIGDEF |
                                                POSIX_SPAWN_SETSID);

  // A process in between starts the program and exits. It borrows our memory
  // while this thread is suspended, as after vfork, and sends no signal.
  auto Run = [](void *Data) {
    Spawn &Job = *static_cast<Spawn *>(Data);
    Job.Error = posix_spawn(&Job.Started, Job.Arguments[0], &Job.Actions,
                            &Job.Attributes, Job.Arguments.data(),
                            Job.Environment.data());
    return 0;
  };
  std::vector<char> Stack(size_t{128} << 10);
  BlockedSignals Blocked;
  pid_t Between =
      __clone(Run, Stack.data() + Stack.size(), CLONE_VM | CLONE_VFORK, &Job);
  if (Between < 0)
    return systemFailure("run", Arguments[0]);
  waitpid(Between, nullptr, __WALL);
  // Under Valgrind and QEMU the memory is not shared, so there is no word.
  if (Job.Error != 0 && Job.Error != ECHILD)
    return systemFailure("run", Arguments[0], Job.Error);
  return Job.Started;
}

} // namespace proteus
