// A tolerance cannot tell rounding from a fault. One fused product may change a
// pixel or an iteration count, and a dropped store may leave a value that is
// nearly right. So each region in which the variant differs from the original
// is a suspect until one of these experiments explains it:
//
//  1. The original runs again, and disagrees with itself there.
//  2. The region holds only real numbers, each within a few units in the last
//     place.
//  3. The kernel is compiled with strict arithmetic, both specialized and not.
//     If the two agree bit for bit, specialization changed only the rounding.
//  4. An unoptimized build disagrees with the unspecialized one, so the result
//     depends on timing or on uninitialized memory.
//
// A suspect that remains makes the launch different.

#include "compare/Judge.h"

#include <algorithm>
#include <optional>

namespace proteus::compare {
namespace {

/// A race that these runs miss is still likely to show in experiment 4.
constexpr int RepeatsOfOriginal = 3;
/// Four bits. libdevice's least accurate common functions are off by as much.
constexpr uint64_t FewUlps = 16;
/// What a long sum may lose by another order, at about a hundred ulps for
/// floats and ten thousand for doubles.
constexpr double FloatRounding = 1e-5, DoubleRounding = 1e-12;
/// Noise up to here is taken for sums in another order, and not for a race.
constexpr double LargestSumNoise = 1e-3;
/// Two errors with the same cause are within this factor of each other.
constexpr double SameCauseFactor = 100;
/// Rounding moves few values across a threshold, and a fault changes most.
constexpr uint64_t WordsPerThresholdCrossing = 100;

constexpr size_t WordSize = 4;

class Trial {
public:
  Trial(Replay &Launch, const Behavior &Kernel,
        std::span<const std::string> Passes)
      : Launch(Launch), Kernel(Kernel), Passes(Passes) {}

  Expected<Finding> decide();

private:
  Expected<Differences> run(const KernelBuild &Code, Baseline Against);
  Status measureNoise(const KernelBuild &Code, Baseline Against);
  Status findUnwritten();
  Expected<std::optional<Finding>> compareStrictBuilds();
  Expected<bool> isAmplifiedRounding(size_t Region, const Distance &Apart);
  Finding different(size_t Region, const Distance &Apart, KernelBuild Wrong,
                    Baseline Against);

  const NumberDistance &asNumbers(const Distance &Apart) const;
  double errorIn(const Differences &All, size_t Region) const;
  bool isNoise(size_t Region, const Distance &Apart) const;
  bool isFewUlps(size_t Region, const Distance &Apart) const;
  bool isRounding(size_t Region, const Distance &Apart) const;
  void acceptRounding(const Distance &Apart);

  Replay &Launch;
  const Behavior &Kernel;
  std::span<const std::string> Passes;
  Differences Suspects; ///< Between the variant and the original.
  Differences Noise;    ///< Between runs that specialization has no part in.
  std::vector<size_t>
      Unwritten; ///< Suspects that the variant left as they were.
  Finding Outcome;
};

Expected<Differences> Trial::run(const KernelBuild &Code, Baseline Against) {
  if (Status Ran = Launch.run(Code); !Ran)
    return Ran.failure();
  return Launch.compareWith(Against);
}

/// Where a kernel writes both types, a difference in the last bits of doubles
/// shows by sparing their upper halves.
const NumberDistance &Trial::asNumbers(const Distance &Apart) const {
  if (Kernel.NarrowestWrite == 1 && !Kernel.WritesFloats &&
      !Kernel.WritesDoubles)
    return Apart.AsBytes;
  const bool Doubles = Kernel.WritesFloats == Kernel.WritesDoubles
                           ? Apart.UpperWords * 4 < Apart.LowerWords &&
                                 Apart.AsDoubles.Denormals == 0 &&
                                 Kernel.NarrowestWrite >= WordSize
                           : Kernel.WritesDoubles;
  return Doubles ? Apart.AsDoubles : Apart.AsFloats;
}

double Trial::errorIn(const Differences &All, size_t Region) const {
  auto Found = All.find(Region);
  return Found == All.end() ? 0 : asNumbers(Found->second).error();
}

/// Noise in the last bits of sums does not excuse a sum that is far off, and no
/// noise excuses writing nothing.
bool Trial::isNoise(size_t Region, const Distance &Apart) const {
  auto Found = Noise.find(Region);
  if (Found == Noise.end() || std::ranges::count(Unwritten, Region) != 0)
    return false;
  const NumberDistance &Level = asNumbers(Found->second);
  const bool FromSums = Kernel.RoundsFreely && !Kernel.SeesAtomicOrder &&
                        Launch.holdsOnlyReals(Region) &&
                        Level.error() <= LargestSumNoise;
  return !FromSums ||
         asNumbers(Apart).error() <=
             std::max(LargestSumNoise, SameCauseFactor * Level.error());
}

bool Trial::isFewUlps(size_t Region, const Distance &Apart) const {
  return Launch.holdsOnlyReals(Region) &&
         std::ranges::count(Unwritten, Region) == 0 &&
         asNumbers(Apart).Ulps <= FewUlps;
}

/// A sum that is made with compare-and-swap is written as integers.
bool Trial::isRounding(size_t Region, const Distance &Apart) const {
  const NumberDistance &Numbers = asNumbers(Apart);
  return (Launch.holdsOnlyReals(Region) || Kernel.SeesAtomicOrder) &&
         Numbers.Denormals == 0 &&
         Numbers.error() <=
             (&Numbers == &Apart.AsFloats ? FloatRounding : DoubleRounding);
}

void Trial::acceptRounding(const Distance &Apart) {
  raiseTo(Outcome.Result, Verdict::LastBitsDiffer);
  raiseTo(Outcome.Error, asNumbers(Apart).error());
}

Status Trial::measureNoise(const KernelBuild &Code, Baseline Against) {
  Expected<Differences> Found = run(Code, Against);
  if (!Found)
    return Found.failure();
  for (const auto &[Region, Apart] : *Found) {
    Noise[Region].merge(Apart);
    Outcome.Result = Verdict::NotRepeatable;
  }
  return {};
}

/// The variant must be what ran last.
Status Trial::findUnwritten() {
  Expected<Differences> Written = Launch.compareWith(Baseline::Before);
  if (!Written)
    return Written.failure();
  for (const auto &[Region, Apart] : Suspects)
    if (!Written->contains(Region))
      Unwritten.push_back(Region);
  return {};
}

/// The strict builds agree, yet the variant is far from the original. A fault
/// that both builds share would look the same, so this asks for evidence that
/// rounding can move the result that far.
Expected<bool> Trial::isAmplifiedRounding(size_t Region,
                                          const Distance &Apart) {
  const double Enough =
      std::min(asNumbers(Apart).error(), 1.0) / SameCauseFactor;
  std::vector<KernelBuild> Rounded{{.FoldsMath = false},
                                   {KernelBuild::Unspecialized}};
  if (Apart.words() == 1 || Apart.words() * WordsPerThresholdCrossing <=
                                Launch.sizeOf(Region) / WordSize)
    Rounded.insert(Rounded.begin(), KernelBuild{});
  for (const KernelBuild &Code : Rounded) {
    Expected<Differences> Moved = run(Code, Baseline::Strict);
    if (!Moved)
      return Moved.failure();
    if (Moved->contains(Region) && errorIn(*Moved, Region) >= Enough)
      return true;
  }
  return false;
}

/// Gives a finding only if the launch is different.
Expected<std::optional<Finding>> Trial::compareStrictBuilds() {
  const KernelBuild StrictVariant{.Strict = true, .FoldsMath = false};
  Status Kept = Launch.run({KernelBuild::Unspecialized, /*Strict=*/true});
  if (Kept)
    Kept = Launch.keep(Baseline::Strict);
  if (!Kept)
    return Kept.failure();
  Expected<Differences> Strictly = run(StrictVariant, Baseline::Strict);
  if (!Strictly)
    return Strictly.failure();

  bool TriedOtherTiming = false;
  for (const auto &[Region, Apart] : Suspects) {
    auto Left = Strictly->find(Region);
    if (Left == Strictly->end() || isNoise(Region, Left->second) ||
        (Kernel.RoundsFreely && isRounding(Region, Left->second))) {
      Expected<bool> Explained =
          isRounding(Region, Apart) ? true : isAmplifiedRounding(Region, Apart);
      if (!Explained)
        return Explained.failure();
      if (!*Explained)
        return {different(Region, Apart, {}, Baseline::Original)};
      acceptRounding(Apart);
      continue;
    }
    if (Kernel.SeesAtomicOrder && Left->second.Imbalance == 0) {
      Outcome.Result = Verdict::NotRepeatable;
      continue;
    }
    // Not every kernel can be built or launched without optimization.
    if (!std::exchange(TriedOtherTiming, true))
      if (Status Ran = measureNoise({KernelBuild::Unoptimized, /*Strict=*/true},
                                    Baseline::Strict);
          !Ran && Launch.crashed())
        return Ran.failure();
    if (!isNoise(Region, Left->second))
      return {different(Region, Left->second, StrictVariant, Baseline::Strict)};
  }
  return std::optional<Finding>();
}

/// \p Wrong is the build that differs from \p Against by \p Apart.
Finding Trial::different(size_t Region, const Distance &Apart,
                         KernelBuild Wrong, Baseline Against) {
  Finding Found;
  Found.Result = Verdict::Different;
  Found.Where = Launch.locate(Region, Apart);
  auto IsRight = [&](const KernelBuild &Code) {
    Expected<Differences> Left =
        Launch.crashed() ? Failure{} : run(Code, Against);
    if (!Left)
      return false;
    auto Still = Left->find(Region);
    return Still == Left->end() || isFewUlps(Region, Still->second) ||
           isNoise(Region, Still->second);
  };
  for (const std::string &Pass : Passes) {
    Wrong.Without = Pass;
    if (IsRight(Wrong))
      Found.Passes.push_back(Pass);
  }
  if (Found.Passes.empty() && Against == Baseline::Original &&
      !IsRight({KernelBuild::Unspecialized}))
    Found.Reason = "it differs even when nothing is specialized; look for "
                   "undefined behaviour with compute-sanitizer";
  return Found;
}

Expected<Finding> Trial::decide() {
  Expected<Differences> Found = run({}, Baseline::Original);
  if (!Found && !Launch.crashed())
    return Found.failure();
  if (!Found) {
    Outcome.Result = Verdict::Different;
    Outcome.Reason = "with the variant, " + Found.message();
    return Outcome;
  }
  Outcome.Result = Verdict::SameBits;
  Suspects = std::move(*Found);
  if (Suspects.empty())
    return Outcome;
  if (Status Done = findUnwritten(); !Done)
    return Done.failure();

  for (int Repeat = 0; Repeat != RepeatsOfOriginal && !Suspects.empty();
       ++Repeat) {
    if (Status Ran = measureNoise({KernelBuild::Original}, Baseline::Original);
        !Ran)
      return Ran.failure();
    std::erase_if(Suspects, [&](const auto &Suspect) {
      if (isNoise(Suspect.first, Suspect.second))
        return true;
      if (!isFewUlps(Suspect.first, Suspect.second))
        return false;
      acceptRounding(Suspect.second);
      return true;
    });
  }
  if (Suspects.empty())
    return Outcome;

  Expected<std::optional<Finding>> Fault = compareStrictBuilds();
  if (Fault)
    return Fault->value_or(Outcome);
  // Without the other builds, only a large difference decides anything.
  for (const auto &[Region, Apart] : Suspects)
    if (!isRounding(Region, Apart)) {
      Outcome.Result = Verdict::Different;
      Outcome.Where = Launch.locate(Region, Apart);
      Outcome.Reason = "rounding is not ruled out, as " + Fault.message();
      return Outcome;
    }
  return Failure{"the results differ slightly, and " + Fault.message()};
}

} // namespace

Finding judge(Replay &Launch, const Behavior &Kernel,
              std::span<const std::string> Passes) {
  Expected<Finding> Decided = Trial(Launch, Kernel, Passes).decide();
  if (Decided)
    return std::move(*Decided);
  Finding Skipped;
  Skipped.Reason = Decided.message();
  return Skipped;
}

} // namespace proteus::compare
