// How nvcc would compile one CUDA file.

#ifndef PROTEUS_NVCC_PLAN_H
#define PROTEUS_NVCC_PLAN_H

#include "nvcc/Command.h"

namespace proteus::nvcc {

/// The compile for one virtual architecture.
struct DevicePlan {
  Words Preprocessor; ///< The host compiler's flags, without input and output.
  Words Cicc;         ///< The command of nvcc's device compiler.
  std::string Ptx;
  std::vector<Words> Ptxas; ///< A command for each real architecture.
};

struct Plan {
  std::string Source;
  std::string HostCompiler;
  Words Preprocessor; ///< As in DevicePlan, for the host side.
  Words Cudafe;       ///< The command of nvcc's front end.
  std::vector<DevicePlan> Devices;
  Words Fatbinary; ///< The command that makes Fatbin.
  std::string Fatbin;
  std::string Object;
  std::string DependencyFile; ///< Empty if none is wanted.
  Words ToolkitHeaders;       ///< Folders.
  std::string Libdevice;
  unsigned Major = 0, Minor = 0;
  std::string Warnings; ///< What nvcc says about the command line.
};

/// Reads what `nvcc --dryrun --keep -c` printed for \p Source. Fails if that
/// has a step for which Clang has no counterpart.
Expected<Plan> readPlan(std::string_view DryRun, const std::string &Source);

} // namespace proteus::nvcc

#endif
