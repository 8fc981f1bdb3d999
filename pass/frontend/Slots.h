// Flattens a type into the byte ranges that hold its value.

#ifndef PROTEUS_PASS_FRONTEND_SLOTS_H
#define PROTEUS_PASS_FRONTEND_SLOTS_H

#include "frontend/Expressions.h"

#include "clang/AST/LambdaCapture.h"

namespace proteus {

enum class Leaves : uint8_t {
  All,      ///< Everything but padding.
  Captures, ///< The captures marked with jit_variable, at any depth.
  Pointers, ///< Pointers to data.
  Scalars,  ///< Numbers outside arrays of more than a few elements.
};

/// Behind a pointer, it leaves out what may change during the call.
std::vector<Slot> findSlots(const clang::ASTContext &Context,
                            const Place &Object, Leaves Wanted);

/// Whether the bytes of a \p Type are all there is to its value.
bool isPlainData(const clang::ASTContext &Context, clang::QualType Type);

/// The call to jit_variable that initializes \p Capture, or null.
const clang::Expr *captureMarker(const clang::LambdaCapture &Capture);

} // namespace proteus

#endif
