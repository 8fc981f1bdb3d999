// How much it would help to know each part of a kernel's arguments.

#ifndef PROTEUS_COMPILER_ANALYSIS_PARAMETERUSES_H
#define PROTEUS_COMPILER_ANALYSIS_PARAMETERUSES_H

#include "format/Payload.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Function.h"

namespace proteus {

/// The longest array of sizes, strides or the like that is worth knowing.
inline constexpr unsigned MostDimensions = 8;

enum class Importance : uint8_t {
  Unread, ///< Or read only as an element of a table.
  /// It is only added or multiplied into data, which costs nothing to leave
  /// open.
  Read,
  /// It decides a branch or a loop bound, divides, scales an index, or is an
  /// exponent.
  Influential,
};

class ParameterUses {
public:
  /// \p Kernel must have been through exposeParameters.
  explicit ParameterUses(llvm::Function &Kernel);

  Importance importance(const Slot &Place) const;
  /// The same question for \p Loads of a constant variable.
  bool areInfluential(llvm::SmallVector<const llvm::Value *> Loads) const;
  bool areDivisors(llvm::SmallVector<const llvm::Value *> Loads) const;

private:
  /// Of the bytes [Begin, End) of a struct parameter.
  struct Load {
    const llvm::Value *Result;
    unsigned Param;
    int64_t Begin, End;
  };

  void noteWalk(llvm::Instruction &I);

  llvm::Function &Kernel;
  llvm::DenseSet<const llvm::Value *> Uniform;
  std::vector<Load> Loads;
};

} // namespace proteus

#endif
