// PROTEUS_TUNE for one variant: builds the candidates, runs the trials on the
// program's launches, and applies a stored result.

#ifndef PROTEUS_LAUNCH_TUNER_H
#define PROTEUS_LAUNCH_TUNER_H

#include "launch/Variant.h"
#include "policy/Record.h"
#include "policy/Trials.h"

namespace proteus {

class Tuner {
public:
  /// Null if there is neither a stored result nor a wish to tune.
  static std::unique_ptr<Tuner> create(Services &Shared, FunctionRecord &Record,
                                       std::span<const Payload> Payloads,
                                       Variant &Untuned,
                                       const std::string &Device);

  Tuner(Services &Shared, FunctionRecord &Record,
        std::span<const Payload> Payloads, Variant &Untuned,
        StoredRecord Stored, Trials State);

  Choice choose(Original &Aot, const Launch &L);

private:
  Choice tryNext(Original &Aot, const Launch &L, Choice Default);
  Variant &variant(size_t Index);
  bool sameAsUntuned(size_t Index);
  /// Changes the trials, and acts on a decision.
  void update(const std::function<void(Trials &)> &Change);
  void save();

  Services &Shared;
  FunctionRecord &Record;
  std::span<const Payload> Payloads;
  Variant &Untuned;
  StoredRecord Stored;
  std::mutex Mutex;
  Trials State; ///< Under the mutex.
  GrowingList<size_t, Once<std::unique_ptr<Variant>>> Builds;
  /// The winner; null for the ahead-of-time kernel.
  Once<Variant *> Settled;
};

} // namespace proteus

#endif
