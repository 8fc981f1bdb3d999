#include "launch/Tuner.h"

#include "compile/Services.h"
#include "format/Reasons.h"
#include "format/Wire.h"
#include "launch/Stopwatch.h"
#include "support/Json.h"
#include "support/SlowPath.h"

namespace proteus {

std::unique_ptr<Tuner> Tuner::create(Services &Shared, FunctionRecord &Record,
                                     std::span<const Payload> Payloads,
                                     Variant &Untuned,
                                     const std::string &Device) {
  const VariantRequest &Wanted = Untuned.compilation().order();
  const Extent &Block = Wanted.Request.Shape.Block;
  const Payload &Kernel = Payloads.front();
  TrialSubject Subject{Kernel.Name, Kernel.Symbol, Device,
                       describe(Wanted.Values), Block[0] * Block[1] * Block[2]};
  // Nothing of this build of Proteus is in the name, so results outlive it.
  StoredRecord Stored(
      Shared.cache(), "tuning",
      wire::encode(Device, Kernel.Symbol, Kernel.Digest, Subject.Values));
  std::optional<Trials> Earlier = Trials::fromJson(Stored.found());
  if (!Shared.options().Tune && !(Earlier && Earlier->winner()))
    return nullptr;
  return std::make_unique<Tuner>(Shared, Record, Payloads, Untuned,
                                 std::move(Stored),
                                 Earlier.value_or(Trials(std::move(Subject))));
}

Tuner::Tuner(Services &Shared, FunctionRecord &Record,
             std::span<const Payload> Payloads, Variant &Untuned,
             StoredRecord Stored, Trials State)
    : Shared(Shared), Record(Record), Payloads(Payloads), Untuned(Untuned),
      Stored(std::move(Stored)), State(std::move(State)) {
  update([](Trials &) {});
  saveAtExit([this] {
    if (!Settled.peek())
      save();
  });
}

Choice Tuner::choose(Original &Aot, const Launch &L) {
  if (Variant **Winner = Settled.peek())
    return *Winner ? (*Winner)->prepare(Aot, L)
                   : Choice::alwaysOriginal(reason::TunedOut);
  Choice Default = Untuned.prepare(Aot, L);
  if (!Default.Function || L.InGraph)
    return Default;
  SlowPath Guard;
  Choice Trial = tryNext(Aot, L, std::move(Default));
  Trial.Lasting = false;
  return Trial;
}

Choice Tuner::tryNext(Original &Aot, const Launch &L, Choice Default) {
  std::unique_lock Lock(Mutex);
  if (!State.hot()) {
    Default.Timed = [this](double Milliseconds) {
      update([&](Trials &T) { T.addHeat(std::max(Milliseconds, 0.0)); });
    };
    return Default;
  }
  int Resident = 0;
  Aot.Cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(
      &Resident, Default.Function, L.threads(), L.SharedBytes);
  State.propose(Resident,
                std::min<uint32_t>(
                    Aot.deviceAttribute(
                        CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                    Aot.deviceAttribute(
                        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) /
                        ((L.threads() + 31) / 32 * 32)));
  std::optional<size_t> Next = State.next();
  Lock.unlock();
  if (!Next) {
    collectTimes();
    return Default;
  }

  size_t Index = *Next;
  Choice Trial = Choice::original(reason::TuningTrial);
  if (Index != Trials::AheadOfTime) {
    bool Built = variant(Index).compilation().result();
    bool Repeats = Built && sameAsUntuned(Index);
    if (!Repeats)
      Trial = variant(Index).prepare(Aot, L);
    if (!Trial.Function) {
      update([&](Trials &T) {
        if (Trial.Fallback == reason::Pending)
          T.record(Index, -1, 0);
        else
          T.drop(Index);
      });
      return Default;
    }
  }
  Trial.Timed = [this, Index, Blocks = L.blocks()](double Milliseconds) {
    update([&](Trials &T) { T.record(Index, Milliseconds, Blocks); });
  };
  return Trial;
}

Variant &Tuner::variant(size_t Index) {
  if (Index == Trials::Untuned)
    return Untuned;
  return *Builds.get(Index).get([&] {
    VariantRequest Wanted = Untuned.compilation().order();
    std::lock_guard Lock(Mutex);
    Wanted.Request.Options.MinBlocksPerSM =
        State.candidates()[Index].MinBlocksPerSM;
    Wanted.Request.Options.Unroll = State.candidates()[Index].Unroll;
    return std::make_unique<Variant>(Shared, Record, Payloads,
                                     std::move(Wanted));
  });
}

bool Tuner::sameAsUntuned(size_t Index) {
  return Index != Trials::Untuned &&
         variant(Index).compilation().result()->Object ==
             Untuned.compilation().result()->Object;
}

void Tuner::update(const std::function<void(Trials &)> &Change) {
  std::unique_lock Lock(Mutex);
  Change(State);
  std::optional<size_t> Winner = State.winner();
  if (!Winner || Settled.peek())
    return;
  const std::vector<Candidate> &All = State.candidates();
  json::Object Entry{{"device", State.subject().Device},
                     {"values", State.subject().Values},
                     {"choice", All[*Winner].Name},
                     {"aot_ms", All[Trials::AheadOfTime].median()},
                     {"untuned_ms", All[Trials::Untuned].median()},
                     {"best_ms", All[*Winner].median()}};
  Lock.unlock();
  Record.noteTuning(Stored.name(), std::move(Entry));
  Settled.get([&] {
    save();
    return *Winner == Trials::AheadOfTime ? nullptr : &variant(*Winner);
  });
}

void Tuner::save() {
  std::unique_lock Lock(Mutex);
  json::Value Contents = State.toJson();
  Lock.unlock();
  if (Shared.options().Tune && Untuned.compilation().order().Persistent)
    Stored.write(Contents);
}

} // namespace proteus
