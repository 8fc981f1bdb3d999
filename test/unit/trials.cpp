// The policy of PROTEUS_TUNE, fed with recorded timings.

#include "policy/Trials.h"
#include "Expect.h"
#include "support/Json.h"

#include <map>

using namespace proteus;

namespace {

using Timings = std::map<std::string, std::vector<double>>;

Trials start() {
  Trials T({"k()", "_Z1kv", "GPU", "n=1", 128});
  EXPECT(!T.hot());
  T.addHeat(Trials::HotMilliseconds);
  T.propose(/*Resident=*/4, /*MostResident=*/16);
  return T;
}

/// Candidates that are not listed take 1.05 ms. Gives the winner's name.
std::string race(Timings Recorded, bool OneLaunchARun = false) {
  Trials T = start();
  while (std::optional<size_t> Next = T.next()) {
    const Candidate &C = T.candidates()[*Next];
    std::vector<double> &Times = Recorded[C.Name];
    T.record(*Next,
             Times.empty() ? 1.05 : Times[C.Milliseconds.size() % Times.size()],
             10);
    if (OneLaunchARun)
      T = *Trials::fromJson(*json::parse(json::print(T.toJson())));
  }
  EXPECT(T.winner());
  return T.candidates()[*T.winner()].Name;
}

void aClearWinnerIsKept() {
  Timings Recorded{{"untuned", {1, 1.01, 0.99}},
                   {"5 blocks per multiprocessor", {5, 0.8, 0.81, 0.8, 0.8}},
                   {"more unrolling", {0.9}}};
  EXPECT(race(Recorded) == "5 blocks per multiprocessor");
  EXPECT(race(Recorded, true) == "5 blocks per multiprocessor");
  EXPECT(race({{"untuned", {1}}, {"ahead-of-time", {0.98}}}) ==
         "ahead-of-time");
}

void noiseWinsNothing() {
  EXPECT(race({{"untuned", {0.9, 1.1, 1, 0.92, 1.08}},
               {"less unrolling", {0.88, 1.1, 0.95, 0.9, 1.05}}}) == "untuned");
  EXPECT(race({{"untuned", {1}}, {"less unrolling", {0.999}}}) == "untuned");
}

void slowCandidatesGetFewTurns() {
  Trials T = start();
  while (std::optional<size_t> Next = T.next())
    T.record(*Next, *Next == Trials::AheadOfTime ? 10 : 1, 10);
  EXPECT(T.candidates()[Trials::AheadOfTime].Milliseconds.size() == 2);
}

void longLaunchesDecideSoon() {
  Trials T = start();
  size_t Launches = 0, Last = T.candidates().size() - 1;
  for (; std::optional<size_t> Next = T.next(); ++Launches) {
    EXPECT(T.leader() ==
           (Launches > Last ? std::optional(Last) : std::nullopt));
    T.record(*Next, *Next == Last ? 45 : 50, 10);
  }
  EXPECT(T.winner() == Last && Launches == 2 * T.candidates().size());
}

void waitsForOthersDoNotCount() {
  Trials T = start();
  size_t Last = T.candidates().size() - 1, Waits = 2;
  while (std::optional<size_t> Next = T.next()) {
    double Milliseconds = *Next != Last ? 1 : Waits ? 800 : 0.5;
    Waits -= Milliseconds == 800;
    EXPECT(T.loss(Milliseconds, 10) <= 1);
    T.record(*Next, Milliseconds, 10);
  }
  EXPECT(T.winner() == Last);
}

void timesMayComeLate() {
  Trials T = start();
  std::vector<size_t> Launched;
  while (std::optional<size_t> Next = T.next())
    Launched.push_back(*Next);
  EXPECT(Launched.size() == T.candidates().size() * Trials::Samples &&
         !T.winner());
  // A grid twice as large that takes twice as long is no slower.
  for (size_t Index : Launched)
    T.record(Index, Index == Trials::Untuned ? 2 : 1,
             Index == Trials::Untuned ? 20 : 10);
  EXPECT(T.winner() == Trials::Untuned);
}

void aSlowVariantIsFoundBeforeOthersCompile() {
  Trials T = start();
  int Launches = 0;
  for (; std::optional<size_t> Next = T.nextWithoutCompile(); ++Launches) {
    EXPECT(*Next <= Trials::AheadOfTime && !T.originalLeads());
    T.record(*Next, *Next == Trials::Untuned ? 1 : 0.5, 10);
  }
  EXPECT(Launches == 4 && T.originalLeads() && !T.winner());
}

void ranksPoolTheirSamples() {
  auto Rank = [](int Launches, double Offset) {
    Trials T = start();
    for (int I = 0; I != Launches; ++I) {
      size_t Next = *T.next();
      T.record(Next,
               (Next == Trials::AheadOfTime ? 0.9 : 1) + Offset + I * 1e-5, 10);
    }
    return T;
  };
  Trials Stored = Rank(21, 0);
  Stored.merge(Rank(21, 0));
  EXPECT(!Stored.winner() && Stored.candidates()[0].Milliseconds.size() == 3);
  Stored.merge(Rank(14, 0.001));
  EXPECT(Stored.winner() == Trials::AheadOfTime);

  Trials Unfinished = Rank(1, 0);
  Stored.merge(Unfinished);
  Unfinished.merge(Stored);
  EXPECT(Stored.winner() && Unfinished.winner() == Stored.winner());
}

} // namespace

int main() {
  aClearWinnerIsKept();
  noiseWinsNothing();
  slowCandidatesGetFewTurns();
  longLaunchesDecideSoon();
  waitsForOthersDoNotCount();
  timesMayComeLate();
  aSlowVariantIsFoundBeforeOthersCompile();
  ranksPoolTheirSamples();
  EXPECT(!Trials::fromJson(*json::parse(R"({"format": 2, "kind": "tuning"})")));
}
