#include "nvcc/Command.h"

#include "support/Files.h"

#include <algorithm>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace proteus::nvcc {

bool has(const Words &Command, std::string_view Word) {
  return std::ranges::find(Command, Word) != Command.end();
}

std::string valueOf(const Words &Command, std::string_view Flag) {
  for (size_t At = Command.size(); At-- != 0;) {
    if (Flag.ends_with('=') && Command[At].starts_with(Flag))
      return Command[At].substr(Flag.size());
    if (Command[At] == Flag && At + 1 != Command.size())
      return Command[At + 1];
  }
  return {};
}

int runAttached(const Words &Command, const std::string &ErrorFile) {
  std::vector<char *> Pointers;
  for (const std::string &Word : Command)
    Pointers.push_back(const_cast<char *>(Word.c_str()));
  Pointers.push_back(nullptr);
  posix_spawn_file_actions_t Streams;
  posix_spawn_file_actions_init(&Streams);
  if (!ErrorFile.empty())
    posix_spawn_file_actions_addopen(&Streams, STDERR_FILENO, ErrorFile.c_str(),
                                     O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  pid_t Child = 0;
  int Error = posix_spawnp(&Child, Pointers[0], &Streams, nullptr,
                           Pointers.data(), environ);
  posix_spawn_file_actions_destroy(&Streams);
  if (Error != 0) {
    say("error", systemFailure("run", Command[0], Error).Message);
    return 1;
  }
  int Ended = 0;
  if (waitpid(Child, &Ended, 0) != Child)
    return 1;
  return WIFEXITED(Ended) ? WEXITSTATUS(Ended) : 128 + WTERMSIG(Ended);
}

void show(std::string_view Text) { writeAll(STDERR_FILENO, Text); }

void say(std::string_view Kind, std::string_view Text) {
  show("proteus-nvcc: " + std::string(Kind) + ": " + std::string(Text) + '\n');
}

} // namespace proteus::nvcc
