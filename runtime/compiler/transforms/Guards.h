#ifndef PROTEUS_COMPILER_TRANSFORMS_GUARDS_H
#define PROTEUS_COMPILER_TRANSFORMS_GUARDS_H

namespace proteus {

struct Specialization;

/// This must come before any value is fixed.
void guardOperands(Specialization &S);

/// This must come after the last pass that could make a value constant.
void releaseOperands(Specialization &S);

} // namespace proteus

#endif
