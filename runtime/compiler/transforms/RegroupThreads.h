#ifndef PROTEUS_COMPILER_TRANSFORMS_REGROUPTHREADS_H
#define PROTEUS_COMPILER_TRANSFORMS_REGROUPTHREADS_H

namespace proteus {

struct Specialization;

/// Builds the kernel for the schedule's geometry, if that is proved right, and
/// notes in the artifact how to launch it. Without a geometry, it notes the
/// traits from which one can be chosen.
void regroupThreads(Specialization &S);

} // namespace proteus

#endif
