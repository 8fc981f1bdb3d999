#ifndef PROTEUS_COMPILER_PTX_REGISTERS_H
#define PROTEUS_COMPILER_PTX_REGISTERS_H

#include "compiler/ptx/Assemble.h"

namespace proteus {

struct RegisterPolicy {
  /// A limit may be set for speed. The user's, or a tuning file's, stands.
  bool MayLimit = true;
  /// Blocks may wait for each other, so as many must fit as of the original.
  bool KeepOccupancy = false;
  /// Warps hand registers to each other, so any new limit could hang them.
  bool MovesRegisters = false;
};

/// Assembles the kernel in \p Ptx, again with fewer registers where that buys
/// occupancy without costly spills. \p Ptx gets the limit that was chosen.
Expected<Assembly> assembleKernel(std::string &Ptx,
                                  const AssemblerSettings &Settings,
                                  RegisterPolicy Policy);

} // namespace proteus

#endif
