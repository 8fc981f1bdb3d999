// Chooses the variant for each launch of one kernel on one model of GPU.

#ifndef PROTEUS_LAUNCH_SPECIALIZER_H
#define PROTEUS_LAUNCH_SPECIALIZER_H

#include "launch/AutoSelector.h"
#include "launch/Context.h"
#include "launch/Tuner.h"
#include "policy/FewValues.h"
#include "policy/TunedKernels.h"

namespace proteus {

/// What a choice followed from, besides the shape of the launch.
struct Grounds {
  /// Null unless a scalar may yet become fixed, so that it must see launches.
  AutoSelector *Auto = nullptr;
  uint64_t FixedScalars = 0;
  std::vector<Lookup> Lookups;
  /// Of the compile that was chosen, if no pointers overlapped.
  const Artifact *Apart = nullptr;
  uint64_t Misaligned = 0;
};

class Specializer {
public:
  /// \p Bytes holds the kernel's payload, then those that it imports.
  Specializer(Services &Shared, FunctionRecord &Record,
              std::span<const std::string_view> Bytes, const Original &Aot);

  /// Fills in \p Why for a lasting choice.
  Choice choose(Original &Aot, const Launch &L, Grounds *Why = nullptr);

  const Selection &selection() const { return Selected; }
  /// Whether the pointers of \p L lead to the same choice as those of \p Why.
  bool pointersFit(const Launch &L, const Grounds &Why) const;

private:
  /// The part of a key that follows the arguments. It has no padding.
  struct Shape {
    uint64_t Misaligned = 0; ///< A bit for each pointer.
    Extent Block{}, Grid{};
    uint32_t MostThreadsInX = 0;
    uint16_t Dense = 0; ///< Set only once a sparse grid's variant is outgrown.
    uint16_t CopiedConstants = 0;
  };

  struct Entry {
    Once<std::unique_ptr<Variant>> Code;
    Once<std::unique_ptr<Tuner>> Tuning; ///< Null where nothing is tuned.
    FewValues<3> Groupings;
  };

  /// Chooses by the arguments in \p K, and by the rest of the launch.
  Choice chooseFor(Key &K, Original &Aot, const Launch &L, Grounds *Why,
                   uint16_t CopiedConstants = 0);
  Shape shapeOf(const Launch &L, std::span<const uint64_t> Pointers);
  bool isSparse(const Launch &L) const;
  Entry *find(const Key &K, const Launch &L);
  VariantRequest order(const Key &K, bool Sparse) const;
  bool overlap(const Artifact &Built, std::span<const uint64_t> Pointers,
               std::vector<Lookup> *Log, std::span<uint8_t> Groups) const;
  bool appendGroups(Entry &Hopeful, const Artifact &Built,
                    std::span<const uint64_t> Pointers, Grounds *Why, Key &K);

  Services &Shared;
  FunctionRecord &Record;
  const Driver &Cuda;
  std::vector<std::string> Encoded;
  std::vector<Payload> Payloads;
  Selection Selected;
  KernelSettings Settings;
  std::string Target, DeviceName;
  uint32_t OriginalRegisters;
  uint64_t SparseThreads;

  std::unique_ptr<AutoSelector> Auto;
  FewValues<3> Grids;
  FewValues<4> Alignments;
  std::atomic<uint64_t> EverMisaligned = 0;
  std::atomic<bool> Outgrown = false;
  Table<Entry> Entries;
  LimitNotice Limit;
};

} // namespace proteus

#endif
