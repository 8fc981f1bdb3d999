#ifndef PROTEUS_COMPILER_TRANSFORMS_WIDEN_H
#define PROTEUS_COMPILER_TRANSFORMS_WIDEN_H

namespace proteus {

struct Specialization;

void widenAccesses(Specialization &S);

} // namespace proteus

#endif
