// The helper as a tool for people and tests.

#ifndef PROTEUS_COMPILER_COMMANDLINE_H
#define PROTEUS_COMPILER_COMMANDLINE_H

namespace proteus {

/// Gives the exit status.
int runCommandLine(int Count, const char *const *Words);

} // namespace proteus

#endif
