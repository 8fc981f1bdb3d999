#ifndef PROTEUS_COMPILER_TRANSFORMS_EARLYLOADS_H
#define PROTEUS_COMPILER_TRANSFORMS_EARLYLOADS_H

namespace proteus {

struct Specialization;

void issueLoadsEarly(Specialization &S);

} // namespace proteus

#endif
