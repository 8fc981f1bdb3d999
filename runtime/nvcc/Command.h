// Commands as lists of words, and how the driver runs them.

#ifndef PROTEUS_NVCC_COMMAND_H
#define PROTEUS_NVCC_COMMAND_H

#include "support/Expected.h"

#include <string>
#include <string_view>
#include <vector>

namespace proteus::nvcc {

using Words = std::vector<std::string>;

inline Words &operator+=(Words &List, const Words &More) {
  List.insert(List.end(), More.begin(), More.end());
  return List;
}
inline Words operator+(Words List, const Words &More) { return List += More; }

bool has(const Words &Command, std::string_view Word);

/// The word after \p Flag, or the rest of the word that starts with it if it
/// ends in "=". Empty if there is none.
std::string valueOf(const Words &Command, std::string_view Flag);

/// Runs \p Command on the driver's own streams, and gives its exit status.
/// With \p ErrorFile, its stderr goes there instead.
int runAttached(const Words &Command, const std::string &ErrorFile = "");

/// Writes \p Text to stderr as it is.
void show(std::string_view Text);

/// "proteus-nvcc: KIND: TEXT".
void say(std::string_view Kind, std::string_view Text);

} // namespace proteus::nvcc

#endif
