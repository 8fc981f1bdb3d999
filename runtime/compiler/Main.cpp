// proteus-compiler holds all of the runtime's use of LLVM. In a process of its
// own, LLVM cannot crash the application or clash with a copy that it links.

#include "compiler/CommandLine.h"
#include "compiler/Job.h"
#include "format/Version.h"
#include "format/Wire.h"
#include "support/Files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

using namespace proteus;

namespace {

/// An idle helper gives its memory back; the runtime starts another.
constexpr int IdleMilliseconds = 10'000;

bool receive(void *Into, size_t Size) {
  return recv(STDIN_FILENO, Into, Size, MSG_WAITALL) ==
         static_cast<ssize_t>(Size);
}

CompileResult answer(std::string_view Message) {
  if (std::optional<CompileJob> Wanted = wire::decode<CompileJob>(Message);
      Wanted && Wanted->Context.BuildId == buildId())
    return compile(*Wanted);
  CompileResult Refusal;
  Refusal.Error = "proteus-compiler and libproteus.so are from different "
                  "builds; install Proteus again";
  return Refusal;
}

int serve() {
  // A crash is reported by the runtime, and leaves no core file in the job.
  rlimit NoCore{};
  setrlimit(RLIMIT_CORE, &NoCore);
  // When the job runs out of memory, the kernel is to kill this process first.
  writeAll(Descriptor(open("/proc/self/oom_score_adj", O_WRONLY)).get(),
           "1000");
  pollfd Input{STDIN_FILENO, POLLIN, 0};
  uint32_t Size = 0;
  while (poll(&Input, 1, IdleMilliseconds) > 0 && receive(&Size, sizeof Size)) {
    std::string Message(Size, '\0');
    if (!receive(Message.data(), Size) ||
        !writeAll(STDOUT_FILENO, wire::encode(wire::encode(answer(Message)))))
      return 1;
  }
  return 0;
}

} // namespace

int main(int Count, char **Words) {
  if (Count == 2 && std::string_view(Words[1]) == "--serve")
    return serve();
  return runCommandLine(Count, Words);
}
