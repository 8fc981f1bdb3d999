// What the tests of the source APIs share. A test program holds several cases,
// since compiling it costs more than running them.

#ifndef PROTEUS_TEST_CASES_H
#define PROTEUS_TEST_CASES_H

#include "Expect.h"

#include <proteus/Error.h>

#include <fstream>
#include <iterator>
#include <string>

inline bool has(const std::string &Text, const std::string &Part) {
  return Text.find(Part) != std::string::npos;
}

inline void writeText(const std::string &Path, const std::string &Text) {
  std::ofstream(Path, std::ios::binary) << Text;
}

inline std::string readText(const std::string &Path) {
  std::ifstream File(Path, std::ios::binary);
  return {std::istreambuf_iterator<char>(File), {}};
}

template <typename Action>
bool throws(proteus::ErrorKind Kind, const char *Part, Action Run) {
  try {
    Run();
  } catch (const proteus::Error &Thrown) {
    if (Thrown.kind() == Kind && has(Thrown.what(), Part))
      return true;
    fprintf(stderr, "threw kind %d: %s\n", static_cast<int>(Thrown.kind()),
            Thrown.what());
  }
  return false;
}

#define EXPECT_THROWS(Kind, Part, ...)                                         \
  EXPECT(throws(proteus::ErrorKind::Kind, Part, [&] { __VA_ARGS__; }))

#endif
