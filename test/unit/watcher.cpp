// The policy of PROTEUS_AUTO, fed with recorded launches.

#include "policy/Watcher.h"
#include "Expect.h"
#include "support/Json.h"

#include <set>

using namespace proteus;

namespace {

const std::vector<Slot> Scalars{{"size", 0, 0, 4}, {"step", 1, 0, 4}};
constexpr uint64_t Size = 1, Step = 2;

uint64_t launch(Watcher &W, int First, int Second) {
  void *Args[] = {&First, &Second};
  return W.observe(Args);
}

void longKernelsAreHotSoon() {
  Watcher W(Scalars);
  launch(W, 8, 0);
  W.addTime(100);
  EXPECT(!W.hot());
  launch(W, 8, 1);
  EXPECT(launch(W, 8, 2) == Size && W.hot() && W.timingWeight() == 0);
}

void shortKernelsMustRunOften() {
  Watcher W(Scalars);
  unsigned Timed = 0;
  for (uint64_t I = 1; I != Watcher::HotLaunches; ++I) {
    EXPECT(launch(W, 8, 0) == (Size | Step) && !W.hot());
    Timed += W.timingWeight() != 0;
  }
  EXPECT(Timed < 32 && W.save("k").is_null());
  launch(W, 8, 0);
  EXPECT(W.hot());
}

/// However slowly a counter moves, it makes few variants.
void countersCauseNoStream() {
  for (int Period : {1, 7, 300, 5000}) {
    Watcher W(Scalars);
    std::set<int> Variants;
    for (int I = 0; I != 1000000; ++I)
      if (uint64_t Steady = launch(W, 8, I / Period); W.hot())
        Variants.insert(Steady & Step ? I / Period : -1);
    EXPECT(Variants.size() <= 3);
  }
}

void aNewPhaseIsFixedAgain() {
  Watcher W(Scalars);
  for (int I = 0; I != 1000; ++I)
    launch(W, 8, 0);
  EXPECT(launch(W, 16, 0) == Step);
  for (int I = 0; I != 2000; ++I)
    launch(W, 16, 0);
  EXPECT(launch(W, 16, 0) == (Size | Step));
}

void theNextRunStartsSpecialized() {
  Watcher First(Scalars), Second(Scalars), Third(Scalars);
  for (int I = 0; I != 1000; ++I)
    launch(First, 8, I);
  Second.restore(*json::parse(json::print(First.save("k"))));
  EXPECT(Second.hot() && launch(Second, 9, 0) == Size);

  // The first released format.
  Third.restore(*json::parse(R"({"format": 1, "kind": "auto", "kernel": "k",
                                 "changing": [{"index": 0, "name": "size"}]})"));
  EXPECT(Third.hot() && launch(Third, 9, 0) == Step);
}

} // namespace

int main() {
  longKernelsAreHotSoon();
  shortKernelsMustRunOften();
  countersCauseNoStream();
  aNewPhaseIsFixedAgain();
  theNextRunStartsSpecialized();
}
