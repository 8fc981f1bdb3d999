#ifndef PROTEUS_PASS_IR_KERNELSURVEY_H
#define PROTEUS_PASS_IR_KERNELSURVEY_H

#include "format/Payload.h"

#include "llvm/IR/Module.h"

namespace proteus {

/// Fills in what \p P says about the behaviour of its code \p IR, and cuts its
/// lists of scalars and pointers down to those that the runtime can watch.
void surveyDeviceCode(llvm::Module &IR, Payload &P);

} // namespace proteus

#endif
