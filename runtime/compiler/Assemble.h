#ifndef PROTEUS_COMPILER_ASSEMBLE_H
#define PROTEUS_COMPILER_ASSEMBLE_H

#include "format/Request.h"
#include "support/Expected.h"

namespace proteus {

struct Assembly {
  std::string Object;
  /// Zero where the assembler does not say.
  uint32_t Registers = 0, SpillBytes = 0;
};

/// Assembles with ptxas, which gives the best code; else with nvJitLink; and
/// with neither, leaves the PTX to the driver.
Expected<Assembly> assemble(const std::string &Ptx, const CompileJob &Job);

/// \p Ptx without the instructions that ptxas is known to get wrong.
std::string avoidAssemblerFaults(std::string Ptx);

} // namespace proteus

#endif
