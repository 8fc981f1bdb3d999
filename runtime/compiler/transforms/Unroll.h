#ifndef PROTEUS_COMPILER_TRANSFORMS_UNROLL_H
#define PROTEUS_COMPILER_TRANSFORMS_UNROLL_H

namespace proteus {

struct Specialization;

void unrollKnownLoops(Specialization &S);

} // namespace proteus

#endif
