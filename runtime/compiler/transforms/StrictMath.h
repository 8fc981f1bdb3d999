#ifndef PROTEUS_COMPILER_TRANSFORMS_STRICTMATH_H
#define PROTEUS_COMPILER_TRANSFORMS_STRICTMATH_H

namespace proteus {

struct Specialization;

/// Does nothing unless the request has CodeOptions::StrictMath.
void makeMathStrict(Specialization &S);

} // namespace proteus

#endif
