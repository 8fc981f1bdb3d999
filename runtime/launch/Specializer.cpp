// A key holds, in this order: the selected arguments; which scalars are fixed
// automatically, and their values; the Shape; and, only if some pointers may
// overlap, the group of each.
//
// A kernel is first compiled in the hope that none overlap. That compile also
// tells what is accessed through each pointer, from which every launch checks
// the hope; and how often constants are loaded, from which a large launch may
// turn to a variant that has copies of them.

#include "launch/Specializer.h"

#include "compile/Services.h"
#include "format/Reasons.h"
#include "support/SlowPath.h"

#include <ranges>

namespace proteus {
namespace {

/// A quarter of what a multiprocessor holds.
constexpr uint64_t SparseThreadsPerSM = 512;

/// As many loads of a constant take about three times as long as a copy.
constexpr uint64_t LoadsWorthACopy = uint64_t{1} << 26;

/// How many of the constants that \p Built loads are better copied for \p L.
uint16_t worthCopying(const Artifact &Built, Original &Aot, const Launch &L) {
  auto Count = std::ranges::count_if(Built.ConstantLoads, [&](double Loads) {
    return Loads * static_cast<double>(L.blocks()) *
               static_cast<double>(L.threads()) >=
           LoadsWorthACopy;
  });
  // A copy has no place in a graph's node, or between dependent launches.
  return Count != 0 && !L.InGraph && L.Attributes.empty() &&
                 Aot.streamAmongFew(L)
             ? Count
             : 0;
}

template <typename T> T take(std::string_view &Packed) {
  T Value{};
  Packed.remove_prefix(
      Packed.copy(reinterpret_cast<char *>(&Value), sizeof Value));
  return Value;
}

/// A launch's pointer arguments.
class PointerValues {
public:
  PointerValues(const Selection &Selected, const Launch &L) {
    for (const Slot &S : Selected.Pointers)
      std::memcpy(&Values[Count++],
                  static_cast<char *>(L.Args[S.Param]) + S.Offset,
                  sizeof(uint64_t));
  }
  operator std::span<const uint64_t>() const { return {Values.data(), Count}; }

private:
  std::array<uint64_t, MaxWatched> Values;
  size_t Count = 0;
};

uint64_t misaligned(std::span<const uint64_t> Pointers) {
  uint64_t Mask = 0;
  for (size_t I = 0; I != Pointers.size(); ++I)
    Mask |= uint64_t{Pointers[I] % 16 != 0} << I;
  return Mask;
}

std::string print(const Extent &Sizes) {
  std::string Text;
  for (uint32_t Size : Sizes)
    Text += (Text.empty() ? "(" : ",") + (Size ? std::to_string(Size) : "*");
  return Text + ")";
}

/// The GPU that is present, with the suffix of code built for its own features.
std::string targetFor(unsigned Capability, const std::string &BuiltFor) {
  std::string Target = "sm_" + std::to_string(Capability);
  if (BuiltFor.ends_with('a') || BuiltFor.ends_with('f'))
    Target += BuiltFor.back();
  return Target;
}

} // namespace

Specializer::Specializer(Services &Shared, FunctionRecord &Record,
                         std::span<const std::string_view> Bytes,
                         const Original &Aot)
    : Shared(Shared), Record(Record), Cuda(Aot.Cuda),
      Encoded(Bytes.begin(), Bytes.end()),
      DeviceName(Cuda.deviceName(Aot.Device)),
      OriginalRegisters(Aot.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)),
      SparseThreads(
          SparseThreadsPerSM *
          Aot.deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
      Entries(Shared.options().MaxVariants) {
  for (const std::string &One : Encoded)
    Payloads.push_back(*decodePayload(One));
  Payload &Kernel = Payloads.front();
  for (const Payload &Import : Payloads) {
    Kernel.GridAxes |= Import.GridAxes;
    Kernel.UsesClusters |= Import.UsesClusters;
  }
  static const auto *Tuned = new TunedKernels(Shared.options(), Shared.log());
  Settings = Tuned->settingsFor(Kernel);
  Target = targetFor(Cuda.computeCapability(Aot.Device), Kernel.Target);

  const Options &Opts = Shared.options();
  Selected = Kernel.Selected;
  if (!Opts.SpecializeArgs) {
    Selected.Fixed.clear();
    Selected.Regions.clear();
  }
  if (!Opts.SpecializePointers || Selected.Pointers.size() > MaxWatched)
    Selected.Pointers.clear();
  // With a count, a region can be left out of a graph's variant.
  for (Region &R : Selected.Regions)
    if (R.Count.empty())
      R.Count.push_back({.Op = Step::Constant, .Value = 1});
  if (Opts.Auto && Opts.SpecializeArgs)
    Auto = std::make_unique<AutoSelector>(Shared, Record, Kernel, Encoded);
}

Choice Specializer::choose(Original &Aot, const Launch &L, Grounds *Why) {
  if (Settings.AheadOfTime)
    return Choice::alwaysOriginal(reason::TunedOut);
  if (!L.Args && !(Selected.Fixed.empty() && Selected.Regions.empty() &&
                   Selected.Pointers.empty() && Selected.Scalars.empty()))
    return Choice::original(reason::LaunchRefused);
  AutoSelector::Decision Automatic;
  if (Auto) {
    Automatic = Auto->decide(L);
    if (!Automatic.Wait.empty() && Selected.Forced)
      return {nullptr, Automatic.Wait, std::move(Automatic.Timed)};
  }

  Key K;
  packFixed(Selected, L.Args, K);
  if (L.InGraph) {
    packNoRegions(Selected, K);
  } else if (!Selected.Regions.empty()) {
    StreamReader Reader(Cuda, L.Stream);
    if (std::string_view Reason = packRegions(Selected, L.Args, &Reader, K);
        !Reason.empty())
      return Choice::original(Reason);
  }
  K.append(Automatic.Fixed);
  for (uint64_t Left = Automatic.Fixed; Left != 0; Left &= Left - 1) {
    const Slot &Scalar = Selected.Scalars[std::countr_zero(Left)];
    packSlot(Scalar, L.Args[Scalar.Param], K);
  }
  Choice Chosen = chooseFor(K, Aot, L, Why);
  if (!Chosen.Timed && Automatic.Timed)
    Chosen.Timed = std::move(Automatic.Timed);
  // What a region holds is known only by reading it.
  Chosen.Lasting &= Selected.Regions.empty() && Automatic.Wait.empty();
  if (Why) {
    Why->Auto = Automatic.Complete ? nullptr : Auto.get();
    Why->FixedScalars = Automatic.Fixed;
  }
  return Chosen;
}

[[gnu::hot]] bool Specializer::pointersFit(const Launch &L,
                                           const Grounds &Why) const {
  PointerValues Pointers(Selected, L);
  std::array<uint8_t, MaxWatched> Groups;
  return Why.Apart && misaligned(Pointers) == Why.Misaligned &&
         !overlap(*Why.Apart, Pointers, nullptr, Groups);
}

Choice Specializer::chooseFor(Key &K, Original &Aot, const Launch &L,
                              Grounds *Why, uint16_t CopiedConstants) {
  PointerValues Pointers(Selected, L);
  size_t ArgumentBytes = K.bytes().size();
  Shape Launched = shapeOf(L, Pointers);
  Launched.CopiedConstants = CopiedConstants;
  K.append(Launched);

  Entry *Found = find(K, L);
  if (Found) {
    const Artifact *Built = (*Found->Code.peek())->compilation().result();
    if (!Built)
      return Choice::original(reason::Pending);
    if (Built->OnlyForSparse && !isSparse(L)) {
      Outgrown = true;
      K.truncate(ArgumentBytes);
      return chooseFor(K, Aot, L, Why, CopiedConstants);
    }
    if (uint16_t Count = CopiedConstants ? 0 : worthCopying(*Built, Aot, L)) {
      K.truncate(ArgumentBytes);
      return chooseFor(K, Aot, L, Why, Count);
    }
    if (appendGroups(*Found, *Built, Pointers, Why, K))
      Found = find(K, L);
  }
  if (!Found) {
    Limit.give(Shared, Record);
    return Choice::original(reason::VariantLimit);
  }

  Variant &Code = **Found->Code.peek();
  Tuner *Tuning =
      Found->Tuning
          .get([&]() -> std::unique_ptr<Tuner> {
            SlowPath Guard;
            if (Settings.FromFile)
              return nullptr;
            return Tuner::create(Shared, Record, Payloads, Code, DeviceName);
          })
          .get();
  return Tuning ? Tuning->choose(Aot, L) : Code.prepare(Aot, L);
}

bool Specializer::isSparse(const Launch &L) const {
  return Settings.Dims && Settings.LaunchBounds &&
         L.blocks() <= SparseThreads &&
         L.blocks() * L.threads() <= SparseThreads;
}

Specializer::Shape Specializer::shapeOf(const Launch &L,
                                        std::span<const uint64_t> Pointers) {
  Shape Found;
  Found.Dense = Outgrown.load(std::memory_order_relaxed) && !isSparse(L);
  if (Settings.Dims || Settings.LaunchBounds)
    Found.Block = L.Block;
  if (Settings.Dims && Settings.DimsRange)
    for (uint32_t Most : std::views::reverse(GridClasses))
      if (uint64_t{L.Grid[0]} * L.Block[0] <= Most)
        Found.MostThreadsInX = Most;
  if (uint8_t Axes = Settings.Dims ? Payloads.front().GridAxes : 0) {
    uint64_t Hash = 0;
    for (size_t Axis = 0; Axis != 3; ++Axis) {
      Found.Grid[Axis] = Axes >> Axis & 1 ? L.Grid[Axis] : 0;
      Hash = abi::mixWord(Hash, Found.Grid[Axis]);
    }
    if (!Grids.admit(Hash))
      Found.Grid = {};
  }

  Found.Misaligned = misaligned(Pointers);
  // Pointers that keep moving settle on what holds for all their positions.
  uint64_t Ever = EverMisaligned.load(std::memory_order_relaxed);
  if (Found.Misaligned & ~Ever)
    EverMisaligned |= Found.Misaligned;
  if (!Alignments.admit(Found.Misaligned))
    Found.Misaligned |= Ever;
  return Found;
}

Specializer::Entry *Specializer::find(const Key &K, const Launch &L) {
  Entry *Found = Entries.get(K);
  if (Found)
    Found->Code.get([&] {
      SlowPath Guard;
      return std::make_unique<Variant>(Shared, Record, Payloads,
                                       order(K, isSparse(L)));
    });
  return Found;
}

bool Specializer::overlap(const Artifact &Built,
                          std::span<const uint64_t> Pointers,
                          std::vector<Lookup> *Log,
                          std::span<uint8_t> Groups) const {
  // Without footprints, the compile failed or made no use of the facts.
  return Built.Footprints.size() == Pointers.size() &&
         groupPointers(Pointers, Built.Footprints, DriverAllocations(Cuda, Log),
                       Groups.first(Pointers.size()));
}

bool Specializer::appendGroups(Entry &Hopeful, const Artifact &Built,
                               std::span<const uint64_t> Pointers, Grounds *Why,
                               Key &K) {
  std::array<uint8_t, MaxWatched> Storage;
  std::span Groups(Storage.data(), Pointers.size());
  if (Why)
    Why->Lookups.clear();
  bool Linked = overlap(Built, Pointers, Why ? &Why->Lookups : nullptr, Groups);
  if (Why) {
    Why->Apart = Linked ? nullptr : &Built;
    Why->Misaligned = misaligned(Pointers);
  }
  if (!Linked)
    return false;
  uint64_t Hash = 0;
  for (uint8_t Group : Groups)
    Hash = abi::mixWord(Hash, Group);
  if (!Hopeful.Groupings.admit(Hash))
    std::ranges::fill(Groups, 0);
  K.append(Groups.data(), Groups.size());
  return true;
}

VariantRequest Specializer::order(const Key &K, bool Sparse) const {
  std::string_view Packed = K.bytes();
  KnownArguments Arguments;
  Arguments.take(Selected, Packed);
  for (auto Left = take<uint64_t>(Packed); Left != 0; Left &= Left - 1)
    Arguments.take(Selected.Scalars[std::countr_zero(Left)], Packed);
  auto Launched = take<Shape>(Packed);

  VariantRequest Wanted{{}, std::move(Arguments.Values), !Arguments.HasAddress};
  CompileRequest &Request = Wanted.Request;
  Request.Kind = RequestKind::KernelVariant;
  Request.Payloads.assign(Encoded.begin(), Encoded.end());
  Request.Target = Target;
  Request.Known = std::move(Arguments.Known);

  uint32_t Threads = Launched.Block[0] * Launched.Block[1] * Launched.Block[2];
  Request.Shape = {.Block = Launched.Block,
                   .Grid = Launched.Grid,
                   .FoldBlock = Settings.Dims,
                   .IndexRanges = Settings.Dims && Settings.DimsRange,
                   .MostThreadsInX = Launched.MostThreadsInX,
                   .Sparse = Sparse,
                   .CopiedConstants = Launched.CopiedConstants,
                   .MaxThreads =
                       Settings.LaunchBounds
                           ? std::max(Threads, Settings.TunedMaxThreads)
                           : 0,
                   .OriginalRegisters = OriginalRegisters};
  Request.Options = Settings.Code;
  if (Settings.TunedMaxThreads != 0 && Settings.TunedMaxThreads != Threads)
    Request.Options.MinBlocksPerSM = 0;
  if (Threads != 0)
    Wanted.Values.push_back({"blockDim", print(Launched.Block)});
  if (Launched.Grid != Extent{})
    Wanted.Values.push_back({"gridDim", print(Launched.Grid)});
  if (Launched.CopiedConstants != 0)
    Wanted.Values.push_back(
        {"copiedConstants", std::to_string(Launched.CopiedConstants)});

  std::string Misaligned, Overlapping;
  for (size_t I = 0; const Slot &S : Selected.Pointers) {
    bool Aligned = !(Launched.Misaligned >> I & 1);
    auto Group = static_cast<uint8_t>(Packed.empty() ? I : Packed[I]);
    Request.Pointers.push_back({S.Param, S.Offset, Aligned, Group});
    if (!Aligned)
      Misaligned += (Misaligned.empty() ? "" : "+") + S.Name;
    if (Group != I++)
      Overlapping += (Overlapping.empty() ? "" : "+") +
                     Selected.Pointers[Group].Name + "~" + S.Name;
  }
  if (!Misaligned.empty())
    Wanted.Values.push_back({"misaligned", Misaligned});
  if (!Overlapping.empty())
    Wanted.Values.push_back({"overlapping", Overlapping});
  return Wanted;
}

} // namespace proteus
