// proteus-find-regions and proteus-fix-parameters put known values into a host
// function, at the marks that show where each parameter lies in memory.
//
//   store i32 %N, ptr %N.addr                  store i32 %N, ptr %N.addr
//   call @proteus.parameter(0, %N.addr)  -->   memcpy(%N.addr, "\04\00\00\00")
//
// This is right since the values are part of the variant's key.

#include "compiler/host/Parameters.h"

#include "compiler/transforms/Specialization.h"
#include "compiler/transforms/Specialize.h"

using namespace llvm;

namespace proteus {
namespace {

/// The calls to ParameterMark, by the position of their parameter.
SmallDenseMap<unsigned, CallInst *> findMarks(Function &Entry) {
  SmallDenseMap<unsigned, CallInst *> Marks;
  if (Function *Mark = Entry.getParent()->getFunction(ParameterMark))
    for (User *U : Mark->users()) {
      auto *Call = cast<CallInst>(U);
      Marks[cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue()] = Call;
    }
  return Marks;
}

} // namespace

void findHostRegions(Specialization &S) {
  SmallDenseMap<unsigned, CallInst *> Marks = findMarks(S.Entry);
  for (const KnownBytes &Bytes : S.Request.Known) {
    CallInst *Mark = Marks.lookup(Bytes.Param);
    if (!Mark || !Bytes.Immutable)
      continue;
    Value *Storage = Mark->getArgOperand(1);
    if (!Bytes.Indirect) {
      if (auto *InMemory = dyn_cast<Argument>(Storage))
        S.Memory.add(*InMemory, Bytes);
      continue;
    }
    for (User *U : Storage->users())
      if (auto *Store = dyn_cast<StoreInst>(U);
          Store && Store->getPointerOperand() == Storage)
        if (auto *Pointer = dyn_cast<Argument>(Store->getValueOperand());
            Pointer && Store->getParent() == Mark->getParent() &&
            Store->comesBefore(Mark))
          S.Memory.add(*Pointer, Bytes);
  }
}

void fixHostParameters(Specialization &S) {
  SmallDenseMap<unsigned, CallInst *> Marks = findMarks(S.Entry);
  for (const KnownBytes &Bytes : S.Request.Known)
    if (CallInst *Mark = Marks.lookup(Bytes.Param); Mark && !Bytes.Indirect) {
      IRBuilder<> Builder(Mark);
      storeBytes(Builder, Mark->getArgOperand(1), Bytes);
    }
  for (auto [Position, Mark] : Marks)
    Mark->eraseFromParent();
  S.foldKnownMemory();
}

} // namespace proteus
