// The functions of the C library that end or replace a process, and run no
// handler of atexit.

#ifndef PROTEUS_BOUNDARY_EXITS_H
#define PROTEUS_BOUNDARY_EXITS_H

namespace proteus::boundary {

void findExits();
bool hasExits();

/// A function that tells the Listener, and then jumps to \p Symbol. Null
/// for any other symbol, and before findExits. It does not call the loader.
void *exitRoute(const char *Symbol);

} // namespace proteus::boundary

#endif
