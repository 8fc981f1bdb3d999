#ifndef PROTEUS_COMPILER_TRANSFORMS_UNROLL_H
#define PROTEUS_COMPILER_TRANSFORMS_UNROLL_H

namespace proteus {

struct Specialization;

void unrollKnownLoops(Specialization &S);

/// This comes after hoisting, which takes the load of a bound out of its loop.
void unrollUncountedLoops(Specialization &S);

} // namespace proteus

#endif
