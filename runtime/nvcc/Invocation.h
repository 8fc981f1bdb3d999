// What an nvcc command line asks for.

#ifndef PROTEUS_NVCC_INVOCATION_H
#define PROTEUS_NVCC_INVOCATION_H

#include "nvcc/Command.h"

#include <cstdint>

namespace proteus::nvcc {

enum class Goal : uint8_t {
  Objects,
  Program, ///< Or a shared library.
  Bundle,  ///< An archive, a device link or a relocatable link.
  Preprocessed,
  Other, ///< Something without host code, such as PTX or the version.
};

/// An option with its value, or an input file.
struct Argument {
  enum Role : uint8_t {
    CudaSource,
    OtherInput,
    Language, ///< -x
    Output,
    Phase,       ///< Such as -link, which cannot stand with -c.
    CompileOnly, ///< Such as -MD, which a link of objects refuses.
    Flag,
  };
  Role Is;
  Words Spelling;
};

struct Invocation {
  Goal Wanted = Goal::Program;
  /// In order, with the contents of options files in place of their names.
  std::vector<Argument> Arguments;
  /// The same for nvcc, where options files can stay as they are.
  Words Whole;
  std::string Output;
  /// Where intermediate files stay. Empty if they are not wanted.
  std::string KeepFolder;
  std::string DependencyTarget;
  bool SystemDependencies = false;
  bool PhonyTargets = false;
  /// Whether the caller may take the driver for a C++ compiler, as Kokkos does.
  bool IsCxxCompiler = false;
  bool Runs = false;
  bool Verbose = false;
  bool DryRun = false;

  /// The words of the arguments that have one of \p Roles.
  Words select(std::initializer_list<Argument::Role> Roles) const;
};

/// Never fails: nvcc itself will say what is wrong with a command line.
Invocation parseInvocation(Words CommandLine);

/// Splits \p Text as nvcc does an options file.
Words splitOptions(std::string_view Text);

} // namespace proteus::nvcc

#endif
