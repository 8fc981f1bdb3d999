#ifndef PROTEUS_COMPILER_TRANSFORMS_SIGNS_H
#define PROTEUS_COMPILER_TRANSFORMS_SIGNS_H

#include "compiler/transforms/Specialization.h"

namespace proteus {

/// This must come last, since no pass looks into the assembly that it makes.
void keepSigns(Specialization &S);

} // namespace proteus

#endif
