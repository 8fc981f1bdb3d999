// Which facts automatic mode fixes, fed with recorded launches.

#include "policy/Watcher.h"
#include "Expect.h"
#include "support/Json.h"

#include <set>

using namespace proteus;

namespace {

const std::vector<Slot> Scalars{{"size", 0, 0, 4}, {"step", 1, 0, 4}};
constexpr uint64_t Size = 1, Step = 2;

Steady observe(Watcher &W, int First, int Second, uint32_t Threads) {
  void *Args[] = {&First, &Second};
  return W.observe(Args, {Threads, 1, 1}, {}).Fixed;
}

uint64_t launch(Watcher &W, int First, int Second) {
  return observe(W, First, Second, 64).Scalars;
}

void aCounterIsSeenAtOnce() {
  Watcher W(Scalars);
  EXPECT(launch(W, 8, 0) == (Size | Step));
  EXPECT(launch(W, 8, 1) == Size);
  EXPECT(launch(W, 8, 2) == Size);
}

/// However slowly a counter moves, it makes few variants.
void countersCauseNoStream() {
  for (int Period : {1, 7, 300, 5000}) {
    Watcher W(Scalars);
    W.allowSeveralVariants();
    std::set<int> Variants;
    for (int I = 0; I != 300000; ++I) {
      if (I == 200)
        W.startCompiling();
      if (uint64_t Fixed = launch(W, 8, I / Period); I >= 200)
        Variants.insert(Fixed & Step ? I / Period : -1);
    }
    EXPECT(Variants.size() <= 3);
  }
}

void aNewPhaseIsFixedAgain() {
  Watcher W(Scalars);
  W.startCompiling();
  for (int I = 0; I != 1000; ++I)
    launch(W, 8, 0);
  EXPECT(launch(W, 16, 0) == Step);
  for (int I = 0; I != 2000; ++I)
    launch(W, 16, 0);
  EXPECT(launch(W, 16, 0) == (Size | Step));
}

void valuesInRotationAreEachFixed() {
  Watcher W(Scalars);
  for (int I = 0; I != 10; ++I)
    launch(W, 8 << I % 3, 0);
  EXPECT(launch(W, 16, 0) == Step);
  W.allowSeveralVariants();
  EXPECT(launch(W, 32, 0) == (Size | Step));

  // Two scalars with eight values each do not make 64 variants.
  Watcher Both(Scalars);
  Both.allowSeveralVariants();
  std::set<int> Variants;
  for (int I = 0; I != 1000; ++I)
    if (launch(Both, I % 8, I / 8 % 8) == (Size | Step))
      Variants.insert(I % 64);
  EXPECT(Variants.size() > 8 && Variants.size() <= 24);
}

void aBlockIsWatchedLikeAScalar() {
  Watcher W(Scalars);
  W.allowSeveralVariants();
  EXPECT(observe(W, 8, 0, 1000).Block);
  for (uint32_t Threads = 999; Threads != 900; --Threads)
    EXPECT(observe(W, 8, 0, Threads) == (Steady{Size | Step, false, true}));
  EXPECT(W.variabilities().Block == Variability::Changing);
}

void theNextRunStartsSpecialized() {
  Payload Kernel;
  Kernel.Selected.Scalars = Scalars;
  auto Restore = [&](Watcher &W, const std::string &Text) {
    W.restore(Profile::fromJson(*json::parse(Text), Kernel)->Values);
  };
  Watcher First(Scalars), Second(Scalars), Third(Scalars), Fourth(Scalars);
  for (int I = 0; I != 1000; ++I)
    launch(First, 8, I);
  Restore(Second,
          json::print(Profile{First.variabilities(), {}, {}}.toJson(Kernel)));
  EXPECT(launch(Second, 9, 0) == Size);

  // The first released format.
  Restore(Third, R"({"format": 1, "kind": "auto", "kernel": "k",
                     "changing": [{"index": 0, "name": "size"}]})");
  EXPECT(launch(Third, 9, 0) == Step);

  // Each phase of an earlier run is fixed from its first launch on.
  Restore(Fourth, R"({"format": 2, "kind": "auto", "changing":
                      [{"index": 0, "name": "size", "values": "few"}]})");
  Fourth.allowSeveralVariants();
  EXPECT(launch(Fourth, 8, 0) == (Size | Step));
  EXPECT(launch(Fourth, 16, 0) == (Size | Step));
}

void aFrozenAnswerNeverChanges() {
  Watcher W(Scalars);
  W.restore({{Variability::Constant, Variability::Changing}});
  W.freeze();
  for (int Round = 0; Round != 300; ++Round)
    for (int Value = 0; Value != 20; ++Value)
      EXPECT(launch(W, Value, 0) == (Value < 16 ? Size : 0));
}

void ranksMergeWhatTheyLearn() {
  using enum Variability;
  Profile Stored{{{Changing, Constant}}, {.Total = 100, .Launches = 10}, {}};
  EXPECT(!Stored.merge({{{Constant, Constant}}, {.Total = 105}, {}}));
  EXPECT(Stored.merge({{{Constant, FewValues}}, {.Total = 105}, {}}));
  EXPECT(Stored.Values.Scalars == (std::vector{Changing, FewValues}));
  EXPECT(Stored.merge({{{Constant, Constant}}, {.Total = 500}, {}}));
  EXPECT(Stored.Costs.Total == 500 && Stored.Costs.Launches == 10);
}

} // namespace

int main() {
  aCounterIsSeenAtOnce();
  countersCauseNoStream();
  aNewPhaseIsFixedAgain();
  valuesInRotationAreEachFixed();
  aBlockIsWatchedLikeAScalar();
  theNextRunStartsSpecialized();
  aFrozenAnswerNeverChanges();
  ranksMergeWhatTheyLearn();
}
