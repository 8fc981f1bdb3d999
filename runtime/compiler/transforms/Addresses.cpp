// proteus-share-addresses reaches neighbouring elements from one address.
//
//   %p = gep %A, sext(%k * 1024)            %p = gep %A, sext(%k * 1024)
//   %q = gep %A, sext((%k + 1) * 1024)  --> %q = gep %p, 1024
//
// This is right where the arithmetic is known not to wrap before it is widened.
//
// With a known stride, the copies of an unrolled access differ by constants,
// which a GPU's loads and stores take for free. The back end does not find them
// inside a 32-bit product such as (K + 1) * 1024, and spends two registers and
// two additions on each address. This writes every address as a sum of terms,
// and compares the sums.

#include "compiler/transforms/Addresses.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace proteus {
namespace {

constexpr unsigned ImmediateBits = 24, DeepestTerm = 12;

/// How a narrow value becomes as wide as an address.
enum class Extension : uint8_t { None, Signed, Unsigned };

/// The factor of each term, modulo 2^64. The base pointer is one of them.
using Terms = std::map<std::pair<const Value *, Extension>, uint64_t>;

struct Sum {
  Terms Variable;
  uint64_t Constant = 0;
  /// Of the address. Arithmetic that is at least this wide may wrap.
  unsigned Bits;

  explicit Sum(unsigned Bits) : Bits(Bits) {}

  void addPointer(const Value *Pointer, const DataLayout &Layout) {
    SmallMapVector<Value *, APInt, 4> Indexes;
    APInt Offset(Bits, 0);
    const auto *Step = dyn_cast<GEPOperator>(Pointer);
    if (!Step || !Step->collectOffset(Layout, Bits, Indexes, Offset)) {
      Variable[{Pointer, Extension::None}] = 1;
      return;
    }
    addPointer(Step->getPointerOperand(), Layout);
    Constant += Offset.getZExtValue();
    for (const auto &[Index, Factor] : Indexes)
      add(Index, Extension::Signed, Factor.getZExtValue(), 0);
  }

  void add(const Value *V, Extension How, uint64_t Factor, unsigned Depth) {
    if (V->getType()->getIntegerBitWidth() >= Bits)
      How = Extension::None;
    auto Extend = [&](const APInt &Number) -> uint64_t {
      return How == Extension::Unsigned ? Number.getZExtValue()
                                        : Number.getSExtValue();
    };
    const Value *X = nullptr, *Y = nullptr;
    const APInt *C = nullptr;
    bool Open = Depth++ < DeepestTerm && distributes(*V, How);
    if (V->getType()->getIntegerBitWidth() > 64) {
      Variable[{V, How}] += Factor;
      return;
    }
    if (match(V, m_APInt(C))) {
      Constant += Factor * Extend(*C);
    } else if (Open && match(V, m_AddLike(m_Value(X), m_Value(Y)))) {
      add(X, How, Factor, Depth);
      add(Y, How, Factor, Depth);
    } else if (Open && match(V, m_Sub(m_Value(X), m_Value(Y)))) {
      add(X, How, Factor, Depth);
      add(Y, How, -Factor, Depth);
    } else if (Open && match(V, m_Mul(m_Value(X), m_APInt(C)))) {
      add(X, How, Factor * Extend(*C), Depth);
    } else if (Open && match(V, m_Shl(m_Value(X), m_APInt(C))) && C->ult(64)) {
      add(X, How, Factor << C->getZExtValue(), Depth);
    } else if (How != Extension::Unsigned && match(V, m_SExtLike(m_Value(X)))) {
      add(X, Extension::Signed, Factor, Depth);
    } else if (match(V, m_ZExt(m_Value(X)))) {
      add(X, Extension::Unsigned, Factor, Depth);
    } else {
      Variable[{V, How}] += Factor;
    }
  }

  /// Whether extending the operands of \p V is the same as extending it.
  static bool distributes(const Value &V, Extension How) {
    const auto *Operation = dyn_cast<OverflowingBinaryOperator>(&V);
    return How == Extension::None || !Operation ||
           (How == Extension::Signed ? Operation->hasNoSignedWrap()
                                     : Operation->hasNoUnsignedWrap());
  }
};

/// (X + 256) / 8 is X / 8 + 32, and (X + 256) % 8 is X % 8. Gives that form of
/// \p I, whose copies then differ only in the constant; or null.
Value *pullOutConstant(Instruction &I) {
  Value *X = nullptr;
  const APInt *Addend = nullptr, *Operand = nullptr;
  if (!match(&I, m_BinOp(m_NUWAddLike(m_Value(X), m_APInt(Addend)),
                         m_APInt(Operand))))
    return nullptr;
  unsigned Opcode = I.getOpcode();
  APInt Divisor = *Operand;
  if (Opcode == Instruction::LShr)
    Divisor = APInt(Operand->getBitWidth(), 1).shl(*Operand);
  else if (Opcode == Instruction::And)
    Divisor = APInt(Operand->getBitWidth(), 1).shl(Operand->getActiveBits());
  else if (Opcode != Instruction::UDiv && Opcode != Instruction::URem)
    return nullptr;
  if (Divisor.isZero() || !Addend->urem(Divisor).isZero())
    return nullptr;
  IRBuilder<> Builder(&I);
  Value *Rest =
      Builder.CreateBinOp(Instruction::BinaryOps(Opcode), X, I.getOperand(1));
  if (Opcode == Instruction::And || Opcode == Instruction::URem)
    return Rest;
  return Builder.CreateAdd(Rest,
                           ConstantInt::get(I.getType(), Addend->udiv(Divisor)),
                           "", true, Divisor.ugt(1));
}

struct Anchor {
  Instruction *Access;
  uint64_t Constant;
};

} // namespace

bool exposeConstants(Function &F, FunctionAnalysisManager &) {
  bool Changed = false;
  for (Instruction &I : instructions(F))
    if (Value *Split = pullOutConstant(I)) {
      I.replaceAllUsesWith(Split);
      Changed = true;
    }
  return Changed;
}

bool shareAddresses(Function &F, FunctionAnalysisManager &Analyses) {
  DominatorTree &Tree = Analyses.getResult<DominatorTreeAnalysis>(F);
  LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  std::map<std::pair<const Loop *, Terms>, SmallVector<Anchor>> Anchors;
  bool Changed = false;
  for (DomTreeNode *Node : depth_first(&Tree))
    for (Instruction &I : *Node->getBlock()) {
      Value *Address = getLoadStorePointerOperand(&I);
      if (!Address)
        continue;
      Sum Parts(F.getDataLayout().getIndexTypeSizeInBits(Address->getType()));
      Parts.addPointer(Address, F.getDataLayout());
      // A variable's or an argument's own address is as good as any.
      if (Parts.Variable.size() == 1)
        continue;
      // An address that has been accessed is not poison.
      auto &Earlier =
          Anchors[{Loops.getLoopFor(I.getParent()), std::move(Parts.Variable)}];
      auto Distance = [&](const Anchor &A) {
        return SignExtend64(Parts.Constant - A.Constant, Parts.Bits);
      };
      const auto *Near = find_if(Earlier, [&](const Anchor &A) {
        return isInt<ImmediateBits>(Distance(A)) &&
               // Asked about instructions, the tree would number the block
               // again after
               // each change. Within a block, anchors come first anyway.
               Tree.dominates(A.Access->getParent(), I.getParent());
      });
      if (Near == Earlier.end()) {
        Earlier.push_back({&I, Parts.Constant});
        continue;
      }
      IRBuilder<> Builder(&I);
      I.setOperand(isa<StoreInst>(I) ? StoreInst::getPointerOperandIndex()
                                     : LoadInst::getPointerOperandIndex(),
                   Builder.CreatePtrAdd(
                       getLoadStorePointerOperand(Near->Access),
                       ConstantInt::getSigned(Builder.getIntNTy(Parts.Bits),
                                              Distance(*Near))));
      Changed = true;
    }
  return Changed;
}

} // namespace proteus
