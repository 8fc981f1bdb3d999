// A program's status and output come back, whatever the application does with
// its signals and descriptors.

#include "support/Subprocess.h"
#include "Expect.h"
#include "support/Files.h"

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <sys/wait.h>
#include <unistd.h>

using namespace proteus;

static void testRunning(const auto &Run) {
  Expected<ProgramOutput> Ran =
      Run({"sh", "-c", "echo \"$0\"; echo err >&2; exit 3", "a $b;"});
  EXPECT(Ran && Ran->Status == 3 && Ran->Output == "a $b;\nerr\n");
  Ran = Run({"sh", "-c", "kill -TERM $$"});
  EXPECT(Ran && Ran->Status == 128 + SIGTERM);
  Ran = Run({"head", "-c", "1000000", "/dev/zero"});
  EXPECT(Ran && Ran->Output.size() == 1000000);
  Ran = Run({"test", "-e", "/proc/self/fd/50"});
  EXPECT(Ran && Ran->Status == 1);
  Ran = Run({"./absent"});
  EXPECT(!Ran && Ran.message().starts_with("cannot run ./absent: No such"));
}

static void testRunning() {
  using Words = std::vector<std::string>;
  testRunning([](const Words &Command) { return runProgram(Command); });
  testRunning([](const Words &Command) {
    return runSupervised(Command, [](pid_t) { return Status(); });
  });

  pid_t Seen = 0;
  Expected<ProgramOutput> Ran = runSupervised({"sleep", "600"}, [&](pid_t Id) {
    Seen = Id;
    return Failure{"enough"};
  });
  EXPECT(!Ran && Ran.message() == "enough" && kill(Seen, 0) == -1);
}

static void testTemporaryFolder() {
  std::string Path;
  {
    setenv("TMPDIR", ".", 1);
    Expected<TemporaryFolder> Scratch = TemporaryFolder::create();
    Path = Scratch->path();
    EXPECT(Path.starts_with(std::filesystem::current_path().string()));
    EXPECT(writeFile(Path + "/a/b", "text"));
    EXPECT(*readFile(Path + "/a/b") == "text");
  }
  EXPECT(!std::filesystem::exists(Path));
  setenv("TMPDIR", "absent", 1);
  EXPECT(TemporaryFolder::create()->path().starts_with("/tmp/"));
}

int main() {
  EXPECT(dup2(open("/dev/null", O_RDONLY), 50) == 50);
  signal(SIGTERM, SIG_IGN);
  testRunning();

  signal(SIGCHLD, SIG_IGN);
  testRunning();

  signal(SIGCHLD, [](int) {
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  });
  testRunning();

  testTemporaryFolder();
}
