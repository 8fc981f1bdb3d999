#include "compile/Helper.h"

#include "format/Wire.h"
#include "support/Files.h"
#include "support/Fork.h"
#include "support/Install.h"
#include "support/Subprocess.h"
#include "support/Text.h"

#include <csignal>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

namespace proteus {
namespace {

constexpr int PatienceSeconds = 300;
constexpr uint32_t MaxAnswerBytes = 1U << 30;

ino_t inodeOf(const Descriptor &File) {
  struct stat Info{};
  return fstat(File.get(), &Info) == 0 ? Info.st_ino : 0;
}

} // namespace

class HelperPool::Process {
public:
  static Expected<std::unique_ptr<Process>> start() {
    std::array<int, 2> Ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends.data()) != 0)
      return systemFailure("make a socket for", helperPath());
    auto Helper = std::make_unique<Process>();
    Helper->Socket = Descriptor(Ends[0]);
    Descriptor Theirs(Ends[1]);
    Helper->Errors = Descriptor(memfd_create("proteus-errors", MFD_CLOEXEC));
    Helper->Inodes = {inodeOf(Helper->Socket), inodeOf(Helper->Errors)};
    Expected<pid_t> Started =
        startDetached({helperPath(), "--serve"},
                      {Theirs.get(), Theirs.get(), Helper->Errors.get()});
    if (!Started)
      return Failure{Started.message() +
                     "; install Proteus whole, with libexec beside lib"};
    Helper->Id = *Started;
    return Helper;
  }

  /// False in the child of a fork, and when the application has closed our
  /// descriptors, whose numbers may now be its own.
  bool usable() {
    bool Ours = true;
    for (auto [File, Inode] :
         {std::pair(&Socket, Inodes[0]), std::pair(&Errors, Inodes[1])})
      if (inodeOf(*File) != Inode) {
        File->release();
        Ours = false;
      }
    return Ours && Generation == forkGeneration();
  }

  Expected<CompileResult> ask(std::string_view Message) {
    uint32_t Size = 0;
    std::string Answer;
    if (writeAll(Socket.get(), Message) && receive(&Size, sizeof Size) &&
        Size <= MaxAnswerBytes) {
      Answer.resize(Size);
      if (receive(Answer.data(), Size))
        if (auto Result = wire::decode<CompileResult>(Answer))
          return std::move(*Result);
    }
    if (TimedOut && Id > 0)
      kill(-Id, SIGKILL);
    return Failure{"the compiler " + helperPath() +
                   (TimedOut ? " gave no answer in " +
                                   std::to_string(PatienceSeconds) + " seconds"
                             : " crashed" + lastWords())};
  }

  bool timedOut() const { return TimedOut; }

private:
  bool receive(void *Into, size_t Size) {
    for (size_t Done = 0; Done != Size;) {
      pollfd Wait{Socket.get(), POLLIN, 0};
      // A profiler's signals would restart the wait for ever.
      auto Deadline = std::chrono::steady_clock::now() +
                      std::chrono::seconds(PatienceSeconds);
      while (poll(&Wait, 1, 1000) <= 0) {
        TimedOut = std::chrono::steady_clock::now() > Deadline;
        if (TimedOut)
          return false;
      }
      ssize_t Got = TEMP_FAILURE_RETRY(
          read(Socket.get(), static_cast<char *>(Into) + Done, Size - Done));
      if (Got <= 0)
        return false;
      Done += Got;
    }
    return true;
  }

  std::string lastWords() const {
    lseek(Errors.get(), 0, SEEK_SET);
    std::string Text = readAll(Errors.get()).value_or("");
    std::string_view Line = trim(split(Text, '\n').front());
    return Line.empty() ? "" : " (" + std::string(Line) + ")";
  }

  Descriptor Socket, Errors;
  std::array<ino_t, 2> Inodes{};
  pid_t Id = 0;
  unsigned Generation = forkGeneration();
  bool TimedOut = false;
};

std::string helperPath() { return installedPath("libexec/proteus-compiler"); }

HelperPool::HelperPool() = default;
HelperPool::~HelperPool() = default;

std::unique_ptr<HelperPool::Process> HelperPool::takeIdle() {
  auto Lock = lockRuntime();
  while (!Idle.empty()) {
    std::unique_ptr<Process> Helper = std::move(Idle.back());
    Idle.pop_back();
    if (Helper->usable())
      return Helper;
  }
  return nullptr;
}

Expected<CompileResult> HelperPool::run(const CompileJob &Job) {
  std::string Message = wire::encode(wire::encode(Job));
  // An idle helper leaves after a while, so only a new one's death is a crash,
  // and not even that if the application has closed its socket.
  unsigned Robberies = 0;
  for (std::unique_ptr<Process> Helper = takeIdle();; Helper = nullptr) {
    bool IsNew = !Helper;
    if (IsNew) {
      Expected<std::unique_ptr<Process>> Started = Process::start();
      if (!Started)
        return Started.failure();
      Helper = std::move(*Started);
    }
    Expected<CompileResult> Result = Helper->ask(Message);
    if (Result) {
      auto Lock = lockRuntime();
      Idle.push_back(std::move(Helper));
      return Result;
    }
    bool Robbed = !Helper->usable() && ++Robberies < 3;
    if ((IsNew && !Robbed) || Helper->timedOut())
      return Result;
  }
}

} // namespace proteus
