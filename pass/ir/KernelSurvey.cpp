#include "ir/KernelSurvey.h"

#include "compiler/analysis/ParameterUses.h"
#include "compiler/analysis/Waits.h"
#include "compiler/transforms/Specialize.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace proteus {
namespace {

/// Keeps the MaxWatched most important of \p Slots, in their order. Gives the
/// number of influential ones that did not fit.
uint32_t keepImportant(std::vector<Slot> &Slots, const ParameterUses &Uses) {
  if (Slots.size() <= MaxWatched)
    return 0;
  std::vector<std::pair<Importance, size_t>> Ranked;
  for (auto [Index, S] : enumerate(Slots))
    Ranked.emplace_back(Uses.importance(S), Index);
  sort(Ranked, [](auto A, auto B) {
    return A.first != B.first ? A.first > B.first : A.second < B.second;
  });
  uint32_t LeftOut = count(make_first_range(drop_begin(Ranked, MaxWatched)),
                           Importance::Influential);
  Ranked.resize(MaxWatched);
  sort(Ranked, less_second());
  std::vector<Slot> Kept;
  for (size_t Index : make_second_range(Ranked))
    Kept.push_back(std::move(Slots[Index]));
  Slots = std::move(Kept);
  return LeftOut;
}

} // namespace

void surveyDeviceCode(Module &IR, Payload &P) {
  Selection &Selected = P.Selected;
  if (!P.Declined.empty()) {
    Selected.Scalars.resize(std::min(Selected.Scalars.size(), MaxWatched));
    Selected.Pointers.resize(std::min(Selected.Pointers.size(), MaxWatched));
    return;
  }
  P.MayWait = mayWait(IR);
  bool TooMany =
      std::max(Selected.Scalars.size(), Selected.Pointers.size()) > MaxWatched;
  if (P.Kind != PayloadKind::Kernel || (!P.MayWait && !TooMany))
    return;

  // Only simplified IR shows which memory an atomic is in, whether its result
  // is used, and what becomes of each parameter. The payload keeps the IR as it
  // is.
  std::unique_ptr<Module> Copy = CloneModule(IR);
  Function &Kernel = *Copy->getFunction(P.Symbol);
  exposeParameters(Kernel);
  P.MayWait = P.MayWait && mayWait(*Copy);
  ParameterUses Uses(Kernel);
  P.UnwatchedScalars = keepImportant(Selected.Scalars, Uses);
  keepImportant(Selected.Pointers, Uses);
}

} // namespace proteus
