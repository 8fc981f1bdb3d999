// What the unit tests of the cache share.

#ifndef PROTEUS_TEST_CACHE_FIXTURE_H
#define PROTEUS_TEST_CACHE_FIXTURE_H

#include "Expect.h"
#include "cache/Store.h"

#include <filesystem>
#include <sys/wait.h>
#include <unistd.h>

namespace proteus::cache {

inline Digest key(int Number) { return sha256(std::to_string(Number)); }

inline std::string value(int Number, size_t Size = 100) {
  std::string Bytes = std::to_string(Number);
  Bytes.resize(Size, static_cast<char>(Number));
  return Bytes;
}

/// A hit with any other value ends the test.
inline bool hits(const Store &Entries, int Number, size_t Size = 100) {
  Expected<std::optional<std::string>> Found = Entries.get(key(Number));
  EXPECT(Found);
  EXPECT(!*Found || **Found == value(Number, Size));
  return Found->has_value();
}

inline size_t leftovers(const Store &Entries) {
  return Entries.openRoot()->openChild("pending")->list().size();
}

inline pid_t inChild(const auto &Work) {
  pid_t Child = fork();
  if (Child == 0) {
    Work();
    _exit(0);
  }
  return Child;
}

inline bool succeeds(pid_t Child) {
  int How = 0;
  return waitpid(Child, &How, 0) == Child && How == 0;
}

} // namespace proteus::cache

#endif
