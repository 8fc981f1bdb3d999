// The small headers stand alone, and need no library.
// RUN: %plain_cxx -std=c++17 %s -o fatal
// RUN: not --crash ./fatal 2>&1 | FileCheck %s
// CHECK: proteus: fatal error: no such mesh

#include <proteus/JitFuncAttribute.h>

static_assert(static_cast<int>(
                  proteus::JitFuncAttribute::MaxDynamicSharedMemorySize) == 0);

#include <proteus/Error.h>

int main() { proteus::reportFatalError("no such mesh"); }
