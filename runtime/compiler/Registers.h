#ifndef PROTEUS_COMPILER_REGISTERS_H
#define PROTEUS_COMPILER_REGISTERS_H

#include "compiler/Assemble.h"

namespace proteus {

struct RegisterPolicy {
  /// The user or a tuning file has set a limit, which stands.
  bool Given = false;
  /// Blocks may wait for each other, so as many must fit as of the original.
  bool KeepOccupancy = false;
};

/// Assembles the kernel in \p Ptx, again with fewer registers where that buys
/// occupancy without costly spills. \p Ptx gets the limit that was chosen.
Expected<Assembly> assembleKernel(std::string &Ptx, const CompileJob &Job,
                                  RegisterPolicy Policy);

} // namespace proteus

#endif
