#ifndef PROTEUS_COMPILER_TRANSFORMS_BINDGLOBALS_H
#define PROTEUS_COMPILER_TRANSFORMS_BINDGLOBALS_H

namespace proteus {

struct Specialization;

void prepareGlobals(Specialization &S);

/// Reports which __constant__ variables are worth a copy, and reads from copies
/// as many as the request says.
void copyConstants(Specialization &S);

/// Also records the contents of the table, in Artifact::Bound.
void bindGlobals(Specialization &S);

} // namespace proteus

#endif
