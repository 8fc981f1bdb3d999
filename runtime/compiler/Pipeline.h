// The passes of a variant, in order. docs/compiler.md tells how to add one.

#ifndef PROTEUS_COMPILER_PIPELINE_H
#define PROTEUS_COMPILER_PIPELINE_H

#include "support/Expected.h"

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace proteus {

class Job;
struct Specialization;

/// Runs the passes for a kernel or for a host function, until one declines.
Status runPipeline(Job &J, Specialization &S);

/// The names of those passes, in order.
std::vector<llvm::StringRef> passNames(bool ForKernels);

/// Whether the request of \p J switches off the pass \p Name.
bool isDisabled(const Job &J, std::string_view Name);

} // namespace proteus

#endif
