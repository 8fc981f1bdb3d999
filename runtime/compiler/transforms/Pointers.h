#ifndef PROTEUS_COMPILER_TRANSFORMS_POINTERS_H
#define PROTEUS_COMPILER_TRANSFORMS_POINTERS_H

namespace proteus {

struct Specialization;

/// Also records the footprint of each pointer, which does not depend on the
/// facts.
void applyPointerFacts(Specialization &S);

} // namespace proteus

#endif
