// Turns the steps of nvcc's two compilers into flags for Clang.

#ifndef PROTEUS_NVCC_CLANGFLAGS_H
#define PROTEUS_NVCC_CLANGFLAGS_H

#include "nvcc/Plan.h"

namespace proteus::nvcc {

/// Fails if the plan has a flag whose effect Clang would not have.
Status checkFlags(const Plan &Steps);

/// What both sides are compiled with, the input included.
Words commonFlags(const Plan &Steps);

Words deviceFlags(const Plan &Steps, const DevicePlan &Device);
Words hostFlags(const Plan &Steps);

/// Whether the flags turn any warning into an error.
bool forbidsWarnings(const Plan &Steps);

} // namespace proteus::nvcc

#endif
