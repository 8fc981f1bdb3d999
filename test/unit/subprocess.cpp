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

static void testRunning() {
  Expected<ProgramOutput> Ran =
      runProgram({"sh", "-c", "echo \"$0\"; echo err >&2; exit 3", "a $b;"});
  EXPECT(Ran && Ran->Status == 3 && Ran->Output == "a $b;\nerr\n");
  Ran = runProgram({"sh", "-c", "kill -TERM $$"});
  EXPECT(Ran && Ran->Status == 128 + SIGTERM);
  Ran = runProgram({"head", "-c", "1000000", "/dev/zero"});
  EXPECT(Ran && Ran->Output.size() == 1000000);
  Ran = runProgram({"test", "-e", "/proc/self/fd/50"});
  EXPECT(Ran && Ran->Status == 1);
  Ran = runProgram({"./absent"});
  EXPECT(!Ran && Ran.message().starts_with("cannot run ./absent: No such"));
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
