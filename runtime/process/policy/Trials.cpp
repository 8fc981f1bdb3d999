#include "policy/Trials.h"

#include "policy/Rivals.h"

#include <algorithm>

namespace proteus {
namespace {

/// One sample can drop a candidate that is this much slower, and no more.
constexpr double Hopeless = 1.25;
/// With each further sample, a candidate must promise this much more to stay.
/// So small gains are found where the times are exact, and all trials end. The
/// original stays longer, since what it would gain is a loss to the user.
constexpr double GainPerSample = 0.005, OriginalsGainPerSample = 0.001;

/// What \p Theirs must be multiplied by to compare with \p Ours. Runs that
/// began with the same record have samples in common, and one scale.
double scaleBetween(const Candidate &Ours, const Candidate &Theirs) {
  if (Ours.Milliseconds.empty() || Theirs.typical() == 0 ||
      Ours.Milliseconds.front() == Theirs.Milliseconds.front())
    return 1;
  return Ours.typical() / Theirs.typical();
}

} // namespace

Trials::Trials(TrialSubject Subject)
    : Subject(std::move(Subject)),
      Candidates{{nameOf({}), {}}, {"ahead-of-time", {}}} {}

std::optional<size_t> Trials::add(const Schedule &Choices) {
  std::string Name = nameOf(Choices);
  const size_t Index = std::ranges::find(Candidates, Name, &Candidate::Name) -
                       Candidates.begin();
  if (Index != Candidates.size())
    return Index;
  if (Decided || Index >= MostCandidates)
    return std::nullopt;
  Candidates.push_back({std::move(Name), Choices});
  return Index;
}

bool Trials::presume(size_t Index) {
  if (Index == Leader || Decided || Candidates[Index].Dropped)
    return Index == Leader;
  if (hasTried())
    return false;
  Candidates[Leader].Milliseconds.clear();
  Leader = Index;
  ReferenceMs = 0;
  compareAll();
  return true;
}

void Trials::propose(const std::vector<Schedule> &Rivals) {
  for (const Schedule &Choices : Rivals)
    add(Choices);
  Proposed = true;
  judge();
}

double Trials::record(std::span<const Sample> Samples) {
  if (Decided || Samples.empty())
    return 0;
  for (const Sample &Next : Samples) {
    if (ReferenceMs == 0) {
      if (Next.LeaderMs == 0 && Next.Candidate != Leader)
        continue;
      ReferenceBlocks = Next.Blocks;
      ReferenceMs = (Next.LeaderMs != 0 ? Next.LeaderMs : Next.Ms) *
                    static_cast<double>(Next.Blocks);
    }
    if (Candidate &C = Candidates[Next.Candidate];
        !C.Dropped && C.Milliseconds.size() < MostSamples)
      C.Milliseconds.push_back(
          Next.LeaderMs != 0 ? Next.Ms / Next.LeaderMs * ReferenceMs
                             : Next.Ms * static_cast<double>(ReferenceBlocks));
  }
  // The leader's times may yet show noise that makes a verdict on the original
  // unsafe, and that is the one verdict which can make a run slower.
  if (Candidate &Original = Candidates[AheadOfTime];
      Leader != AheadOfTime && Original.Dropped) {
    Original.ToLeader =
        compareTimes(Original.Milliseconds, Candidates[Leader].Milliseconds);
    Original.Dropped = Original.Milliseconds.empty() || isOut(Original);
  }
  double Loss = 0;
  for (const Sample &Next : Samples) {
    if (Next.Candidate == Leader)
      continue;
    Candidate &C = Candidates[Next.Candidate];
    HasCompared |= !C.Milliseconds.empty();
    C.ToLeader = compareTimes(C.Milliseconds, Candidates[Leader].Milliseconds);
    Loss += std::max(C.guess() - 1, 0.0) * Next.LeaderMs *
            static_cast<double>(Next.Blocks);
  }
  judge();
  return Loss;
}

void Trials::drop(size_t Index) {
  if (Index != Leader || presume(Untuned))
    Candidates[Index].Dropped = Index != Leader;
  judge();
}

bool Trials::isOut(const Candidate &C) const {
  const size_t Count = C.Milliseconds.size();
  const double Step =
      &C == &Candidates[AheadOfTime] ? OriginalsGainPerSample : GainPerSample;
  return Count >= MostSamples ||
         C.ToLeader.Least >
             (Count < 2 ? Hopeless : 1 - (Step * static_cast<double>(Count)));
}

void Trials::compareAll() {
  for (Candidate &C : Candidates)
    C.ToLeader = compareTimes(C.Milliseconds, Candidates[Leader].Milliseconds);
  Candidates[Leader].ToLeader = {1, 1, 1};
}

void Trials::judge() {
  if (Decided)
    return;
  if (Candidates[Leader].Milliseconds.size() >= 2) {
    Candidate *Old = &Candidates[Leader], *Best = Old;
    for (Candidate &C : Candidates)
      if (!C.Dropped && C.Milliseconds.size() >= 2 && C.ToLeader.faster() &&
          (Best == Old || C.ToLeader.Ratio < Best->ToLeader.Ratio))
        Best = &C;
    // If the noise hides the gap for long, the original wins by its looks.
    if (Candidate &Original = Candidates[AheadOfTime];
        Best == Old && !Original.Dropped &&
        Original.Milliseconds.size() >= MostSamples / 4 &&
        Original.ToLeader.Ratio < 1)
      Best = &Original;
    if (Best != Old) {
      // Among many trials, one narrow win may be luck, so the loser starts
      // anew. So does the original, unless it has lost to that one.
      Old->Dropped = Best->ToLeader.Most * Hopeless < 1;
      if (!Old->Dropped)
        Old->Milliseconds.clear();
      if (Candidate &Original = Candidates[AheadOfTime];
          !Old->Dropped && Best != &Original && !Original.ToLeader.slower()) {
        Original.Milliseconds.clear();
        Original.Dropped = false;
      }
      Leader = Best - Candidates.data();
      ReferenceMs *= Best->ToLeader.Ratio;
      compareAll();
    }
    for (Candidate &C : Candidates)
      C.Dropped |= &C != Best && isOut(C);
  }
  auto IsAlone = [&] {
    return std::ranges::count(Candidates, false, &Candidate::Dropped) == 1;
  };
  if (Proposed && IsAlone())
    addCombinations();
  Decided = Proposed && IsAlone();
}

/// A geometry makes other code of a kernel, so every change is tried on top of
/// one. Otherwise only those are that have helped by themselves.
void Trials::addCombinations() {
  if (Leader == Untuned || Leader == AheadOfTime || IsRematch)
    return;
  const Schedule Best = Candidates[Leader].Choices;
  for (size_t I = AheadOfTime + 1, Count = Candidates.size(); I != Count; ++I)
    if (Best.Layout || compareTimes(Candidates[I].Milliseconds,
                                    Candidates[Untuned].Milliseconds)
                           .faster())
      add(combine(Best, Candidates[I].Choices, Subject.Threads));
}

Trials Trials::rematch(size_t Leading, size_t Other) const {
  Trials Fresh(Subject);
  Fresh.Candidates = Candidates;
  for (Candidate &C : Fresh.Candidates)
    C = {C.Name, C.Choices, {}, /*Dropped=*/true};
  Fresh.Candidates[Leading].Dropped = Fresh.Candidates[Other].Dropped = false;
  Fresh.Leader = Leading;
  Fresh.Proposed = Fresh.IsRematch = true;
  return Fresh;
}

void Trials::merge(const Trials &Other) {
  if (Decided)
    return;
  if (Other.Decided || ReferenceMs == 0) {
    const double Before = Heat;
    *this = Other;
    Heat = Decided ? Heat : std::max(Heat, Before);
    return;
  }
  Heat = std::max(Heat, Other.Heat);
  Proposed |= Other.Proposed;
  HasCompared |= Other.HasCompared;
  auto Counterpart = [&](const Candidate &Theirs) -> std::optional<size_t> {
    return &Theirs == &Other.Candidates[AheadOfTime] ? AheadOfTime
                                                     : add(Theirs.Choices);
  };
  // The times of the two compare only through a candidate that both have run.
  std::optional<double> Scale;
  for (const Candidate &Theirs : Other.Candidates)
    if (const std::optional<size_t> Index = Counterpart(Theirs);
        !Scale && Index && !Theirs.Milliseconds.empty() &&
        !Candidates[*Index].Milliseconds.empty())
      Scale = scaleBetween(Candidates[*Index], Theirs);
  if (!Scale)
    return;

  const std::optional<size_t> TheirLeader =
      Counterpart(Other.Candidates[Other.Leader]);
  for (const Candidate &Theirs : Other.Candidates) {
    const std::optional<size_t> Index = Counterpart(Theirs);
    if (!Index)
      continue;
    Candidate &Ours = Candidates[*Index];
    if (Theirs.Dropped && Index == Leader && TheirLeader &&
        !Candidates[*TheirLeader].Dropped)
      Leader = *TheirLeader;
    Ours.Dropped |= Theirs.Dropped && Index != Leader;
    std::vector<double> Unmatched = Ours.Milliseconds;
    for (double Time : Theirs.Milliseconds) {
      if (auto Same = std::ranges::find(Unmatched, Time * *Scale);
          Same != Unmatched.end())
        Unmatched.erase(Same);
      else if (Ours.Milliseconds.size() < MostSamples)
        Ours.Milliseconds.push_back(Time * *Scale);
    }
  }
  ReferenceMs = Candidates[Leader].typical();
  compareAll();
  judge();
}

} // namespace proteus
