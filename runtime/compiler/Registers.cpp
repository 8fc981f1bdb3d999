// ptxas does not know how many blocks ought to share a multiprocessor, and
// readily spends a few registers that cost a quarter of them. This reads its
// count, works out the limit at which more blocks fit, and tries that.

#include "compiler/Registers.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace proteus {
namespace {

// Of each of a multiprocessor's four partitions, on every GPU since Volta.
constexpr uint32_t Partitions = 4, RegistersPerLane = 512, RegisterStep = 8;
constexpr uint32_t WarpSize = 32, MostWarps = 64;

/// With this many warps, latency is usually hidden.
constexpr uint32_t EnoughWarps = 24;
/// Spills up to this stay in the L1 cache, and cost less than idle time.
constexpr uint32_t CheapSpillBytes = 16;
/// With fewer warps than this, more of them are worth larger spills.
constexpr uint32_t FewWarps = 16, TolerableSpillBytes = 64;

class Occupancy {
public:
  explicit Occupancy(const Extent &Block)
      : WarpsPerBlock(std::max<uint32_t>(
            divideCeil(Block[0] * Block[1] * Block[2], WarpSize), 1)) {}

  uint32_t warps(uint32_t Registers) const {
    uint32_t Fit =
        RegistersPerLane / alignTo(std::max(Registers, 1U), RegisterStep);
    return alignDown(std::min(Fit * Partitions, MostWarps), WarpsPerBlock);
  }

  /// The most registers with which \p Warps fit.
  uint32_t registersFor(uint32_t Warps) const {
    uint32_t Needed =
        divideCeil(alignTo(std::max(Warps, 1U), WarpsPerBlock), Partitions);
    return std::min<uint32_t>(
        alignDown(RegistersPerLane / Needed, RegisterStep), 255);
  }

private:
  uint32_t WarpsPerBlock;
};

std::string withLimit(std::string Ptx, uint32_t Registers) {
  size_t Entry = Ptx.find(".entry "), Body = Ptx.find("\n{", Entry);
  if (size_t Old = Ptx.find("\n.maxnreg", Entry); Old < Body)
    Ptx.erase(Old, Ptx.find('\n', Old + 1) - Old);
  return Ptx.insert(Ptx.find("\n{", Entry),
                    "\n.maxnreg " + std::to_string(Registers));
}

} // namespace

Expected<Assembly> assembleKernel(std::string &Ptx, const CompileJob &Job,
                                  RegisterPolicy Policy) {
  const LaunchShape &Shape = Job.Request.Shape;
  Occupancy Model(Shape.Block);
  Expected<Assembly> Best = assemble(Ptx, Job);
  if (!Best)
    return Best;
  auto Try = [&](uint32_t Warps, uint32_t SpillBytes) {
    std::string Limited = withLimit(Ptx, Model.registersFor(Warps));
    Expected<Assembly> Next = assemble(Limited, Job);
    if (!Next || Next->SpillBytes > SpillBytes)
      return;
    Best = std::move(Next);
    Ptx = std::move(Limited);
  };

  uint32_t Warps = Model.warps(Best->Registers);
  uint32_t Before =
      Shape.OriginalRegisters ? Model.warps(Shape.OriginalRegisters) : 0;
  uint32_t Block = Shape.Block[0] * Shape.Block[1] * Shape.Block[2];
  bool Unknown = Best->Registers == 0;
  // Without launch bounds, ptxas may leave no room for even one block.
  if ((Policy.KeepOccupancy && Before != 0 && (Unknown || Warps < Before)) ||
      Warps * WarpSize < Block)
    Try(Before, UINT32_MAX);
  else if (Policy.Given || Unknown || Shape.MaxThreads == 0)
    return Best;
  else if (Warps < FewWarps)
    Try(std::max(Warps + 1, std::min(Before, FewWarps)),
        Best->SpillBytes + TolerableSpillBytes);
  else if (Warps < std::min(Before, EnoughWarps + 8))
    Try(std::min(Before, EnoughWarps + 8), CheapSpillBytes);
  return Best;
}

} // namespace proteus
