// A kernel that the boundary has seen launched, and that has PTX at best.
//
// It starts out *cold*: the program's own launches go through, and some are
// timed. Once it is worth a variant, the compiler lifts its PTX into a payload.
// From then on it is a kernel like those of an automatic build.

#ifndef PROTEUS_LIFTED_LIFTEDKERNEL_H
#define PROTEUS_LIFTED_LIFTEDKERNEL_H

#include "launch/AnnotatedKernel.h"
#include "lifted/LoadedImage.h"
#include "lifted/SavedLaunches.h"

namespace proteus {

/// Makes the program's own launch. \p Aot is null if the runtime does not know
/// the kernel.
CUresult passOn(const Driver &Cuda, Original *Aot, const Launch &L,
                boundary::Proceed Own);

/// Called once the program has begun any capture.
void noteCapture();

/// Safe on any thread, and never destroyed.
class LiftedKernel {
public:
  LiftedKernel(Services &Shared, const Driver &Cuda, LoadedImage &Image,
               std::string Symbol, AnnotatedKernel::FunctionSource GetFunction);

  KernelPreferences &preferences() { return Planned.preferences(); }

  /// Whether the program's own launch will do, with no decision. It is then
  /// counted, and the caller makes it.
  bool letsPass(const Launch &L);
  /// To be set if the kernel that follows such a launch is its dependent.
  std::atomic<bool> *hasDependents() const {
    return HasDependents.load(std::memory_order_relaxed);
  }

  /// For all other launches. \p Extra is as in cuLaunchKernel.
  CUresult launch(const Launch &L, void **Extra, boundary::Proceed Own);

  /// As in AnnotatedKernel.
  bool specializeNode(const Launch &L);

  /// Frees its variants in this thread's context.
  void unload();

private:
  /// Decides on one launch of a cold kernel.
  class Warming;

  /// What the first launch finds out.
  struct Start {
    FunctionRecord *Record;
    Original *Aot;
  };
  struct Lifted {
    std::string Declined;
    Planner *Plans = nullptr; ///< Null if the kernel stays cold for good.
  };

  Original *originalHere();
  /// False while the image is being read, unless the caller \p MayWait.
  bool searchCache(bool MayWait);
  const std::optional<ParameterLayout> &layout(const Original &Aot);
  CUresult launchPlanned(const Launch &L, boundary::Proceed Own);
  CUresult launchUnplanned(const Launch &L, boundary::Proceed Own);
  /// That of the planner, once there is one.
  CostModel &costs();
  void allowPassing(uint64_t Launches);
  void countPassed();
  CUresult launchPacked(Launch L, void **Extra, boundary::Proceed Own);
  CUresult launchCold(Original &Aot, const Launch &L, boundary::Proceed Own);
  bool isHot() const;
  std::shared_ptr<LoadedImage::Ptx> ptx() const;
  /// Null until the kernel is hot, and if its PTX has gone by then.
  Compilation *lifting();
  void save(const Original &Aot, const Launch &L, bool Sampled);
  void addTime(double Milliseconds, uint64_t Weight);
  void adopt(const Artifact &Built);
  std::string_view reasonNow();
  void finish();

  // A launch that is passed on reads only these, which share a cache line.
  alignas(64) const Driver &Cuda;
  /// Launches that were passed on and are not yet counted, and how many may be.
  std::atomic<uint64_t> Passed = 0, MayPass = 0;
  std::atomic<uint64_t> LargestToPass = UINT64_MAX; ///< In threads.
  std::atomic<std::atomic<bool> *> HasDependents = nullptr;
  std::atomic<bool> IsPlanned = false;
  /// It will never be planned, and is timed only for the report.
  std::atomic<bool> IsSettled = false;

  Services &Shared;
  GrowingList<uint64_t, Original *> Originals; ///< By context.
  Once<Start> Started;
  Once<bool> Searched;
  CostModel Costs;
  LoadedImage &Image;
  const std::string Symbol;
  const std::set<uint32_t> Selected; ///< Parameters, by annotations.
  const Modes Mode;
  AnnotatedKernel Planned;
  Once<std::optional<ParameterLayout>> Layout;
  SavedLaunches Earlier;
  Once<std::unique_ptr<Compilation>> Job; ///< Null if it came too late.
  /// Set with the job, and kept until that is done. Under the runtime's lock.
  std::shared_ptr<LoadedImage::Ptx> Ptx, PtxAtExit;
  Once<Lifted> Result;
  std::string Encoded; ///< The payload, which is set before Result is.
};

} // namespace proteus

#endif
