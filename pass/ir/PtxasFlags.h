#ifndef PROTEUS_PASS_IR_PTXASFLAGS_H
#define PROTEUS_PASS_IR_PTXASFLAGS_H

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace proteus {

/// The flags with which ptxas made \p Cubin, as far as they change the code and
/// suit a variant, each as "-name" or "-name=value".
std::vector<std::string> findPtxasFlags(llvm::StringRef Cubin);

} // namespace proteus

#endif
