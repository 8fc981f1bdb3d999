#ifndef PROTEUS_COMPILER_TRANSFORMS_BINDGLOBALS_H
#define PROTEUS_COMPILER_TRANSFORMS_BINDGLOBALS_H

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/GlobalVariable.h"

namespace proteus {

struct Specialization;

/// Each with its index in the Bound lists of the payloads.
using Variables = llvm::MapVector<llvm::GlobalVariable *, uint32_t>;

void prepareGlobals(Specialization &S);

/// The __constant__ variables that the host may change, once they are prepared.
Variables findConstants(Specialization &S);

/// Reports which __constant__ variables are worth a copy, and reads from copies
/// as many as the request says.
void copyConstants(Specialization &S);

/// Also records the contents of the table, in Artifact::Bound.
void bindGlobals(Specialization &S);

} // namespace proteus

#endif
