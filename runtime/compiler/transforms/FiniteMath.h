#ifndef PROTEUS_COMPILER_TRANSFORMS_FINITEMATH_H
#define PROTEUS_COMPILER_TRANSFORMS_FINITEMATH_H

namespace proteus {

struct Specialization;

void dropFiniteMath(Specialization &S);
void restoreFiniteMath(Specialization &S);

} // namespace proteus

#endif
