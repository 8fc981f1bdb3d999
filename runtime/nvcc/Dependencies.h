// Makefile rules that name the files which a compile read.

#ifndef PROTEUS_NVCC_DEPENDENCIES_H
#define PROTEUS_NVCC_DEPENDENCIES_H

#include "nvcc/Command.h"

namespace proteus::nvcc {

/// Adds to \p Files the prerequisites of Clang's \p Rule that it lacks.
void addPrerequisites(std::string_view Rule, Words &Files);

/// With \p PhonyTargets, each file but the first gets an empty rule, so that
/// make does not stop when it is gone.
std::string formatRule(const std::string &Target, const Words &Files,
                       bool PhonyTargets);

} // namespace proteus::nvcc

#endif
