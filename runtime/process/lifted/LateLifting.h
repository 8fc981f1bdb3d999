// A hot kernel that is not lifted yet when the program ends. The exit does not
// wait for that: the process that finishes the compiles lifts the kernel, and
// plans its variants from the saved launches, as the program would have.

#ifndef PROTEUS_LIFTED_LATELIFTING_H
#define PROTEUS_LIFTED_LATELIFTING_H

#include "client/Services.h"
#include "lifted/SavedLaunches.h"
#include "policy/CostModel.h"

namespace proteus {

/// It holds the values of arguments, so it must never be written to a disk.
struct LateLifting {
  std::string Name;
  std::string Symbol;
  CompileRequest Request;         ///< Without its Source.
  std::vector<uint32_t> Selected; ///< Parameters, by annotations.
  bool IsAutomatic = false;
  OriginalTraits Aot;
  CostModel::Progress Costs{};
  std::vector<SavedLaunch> Launches;

  static void fields(auto &S, auto &Visit) {
    Visit(S.Name, S.Symbol, S.Request, S.Selected, S.IsAutomatic, S.Aot,
          S.Costs, S.Launches);
  }
};

/// Stores the payload and the records of the kernel, and leaves the compiles of
/// its variants with the background of \p Shared. It needs no GPU.
Status finishLifting(Services &Shared, std::string_view Ptx,
                     std::string_view Encoded);

} // namespace proteus

#endif
