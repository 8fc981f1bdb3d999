// Candidates take turns, so that a drift in clock speed or in the data touches
// them all alike. One replaces the untuned variant only if its median is better
// by a margin and its samples hardly mix with that one's.

#include "policy/Trials.h"

#include "support/Json.h"

#include <algorithm>
#include <utility>

namespace proteus {
namespace {

constexpr int Format = 1;
constexpr double Margin = 0.995;
/// A candidate that is slower by this much in its first samples is out.
constexpr double Hopeless = 1.25;
constexpr size_t EarlySamples = 2;

constexpr std::array<std::string_view, 3> UnrollNames{"default", "less",
                                                      "more"};

double ranked(std::vector<double> Values, size_t Rank) {
  std::ranges::sort(Values);
  return Values[Rank];
}

double number(const json::Value &Given) {
  return Given.is_number() ? std::clamp(Given.get<double>(), 0.0, 1e15) : 0;
}

std::string text(const json::Value &Given) {
  return Given.is_string() ? Given.get<std::string>() : "";
}

Candidate named(std::string Name, uint32_t MinBlocksPerSM = 0,
                Unrolling Unroll = Unrolling::Default) {
  return {std::move(Name), MinBlocksPerSM, Unroll, {}};
}

} // namespace

double Candidate::median() const {
  return Milliseconds.empty()
             ? 0
             : ranked(Milliseconds, (Milliseconds.size() - 1) / 2);
}

Trials::Trials(TrialSubject Subject)
    : Subject(std::move(Subject)),
      Candidates{named("untuned"), named("ahead-of-time")} {}

void Trials::propose(uint32_t Resident, uint32_t MostResident) {
  if (Candidates.size() > AheadOfTime + 1)
    return;
  uint32_t Last = 0;
  for (uint32_t Blocks :
       {Resident / 2, Resident + std::max(Resident / 4, 1U), Resident * 2}) {
    Blocks = std::clamp(Blocks, 1U, std::max(MostResident, 1U));
    if (Blocks != Resident && Blocks != std::exchange(Last, Blocks))
      Candidates.push_back(
          named(std::to_string(Blocks) + " blocks per multiprocessor", Blocks));
  }
  Candidates.push_back(named("less unrolling", 0, Unrolling::Less));
  Candidates.push_back(named("more unrolling", 0, Unrolling::More));
}

std::optional<size_t> Trials::next() {
  auto Turns = [](const Candidate &C) {
    return C.Dropped ? Samples : C.Milliseconds.size() + C.Running;
  };
  auto Next = std::ranges::min_element(Candidates, {}, Turns);
  if (Winner || Turns(*Next) >= Samples)
    return std::nullopt;
  ++Next->Running;
  return Next - Candidates.begin();
}

void Trials::record(size_t Index, double Milliseconds, uint64_t Blocks) {
  Candidate &Tried = Candidates[Index];
  --Tried.Running;
  if (Milliseconds < 0 || Winner)
    return;
  if (ReferenceBlocks == 0)
    ReferenceBlocks = Blocks;
  Tried.Milliseconds.push_back(Milliseconds *
                               static_cast<double>(ReferenceBlocks) /
                               static_cast<double>(Blocks));
  const Candidate &Base = Candidates[Untuned];
  if (Index != Untuned && Tried.Milliseconds.size() >= EarlySamples &&
      Base.Milliseconds.size() >= EarlySamples &&
      ranked(Tried.Milliseconds, 0) >
          Hopeless * std::ranges::max(Base.Milliseconds))
    Tried.Dropped = true;
  decide();
}

void Trials::drop(size_t Index) {
  --Candidates[Index].Running;
  Candidates[Index].Dropped = true;
  decide();
}

void Trials::decide() {
  if (Winner || std::ranges::any_of(Candidates, [](const Candidate &C) {
        return !C.Dropped && C.Milliseconds.size() < Samples;
      }))
    return;
  Winner = Untuned;
  const Candidate &Base = Candidates[Untuned];
  for (size_t I = 0; I != Candidates.size() && !Base.Dropped; ++I) {
    const Candidate &C = Candidates[I];
    // One outlier on each side is forgiven.
    if (!C.Dropped && C.median() < Margin * Base.median() &&
        ranked(C.Milliseconds, C.Milliseconds.size() - 2) <
            ranked(Base.Milliseconds, 1) &&
        C.median() < Candidates[*Winner].median())
      Winner = I;
  }
}

json::Value Trials::toJson() const {
  json::Array List;
  for (const Candidate &C : Candidates)
    List.emplace_back(json::Object{
        {"name", C.Name},
        {"min_blocks_per_sm", C.MinBlocksPerSM},
        {"unroll", std::string(UnrollNames[static_cast<size_t>(C.Unroll)])},
        {"dropped", C.Dropped},
        {"ms", json::Array(C.Milliseconds.begin(), C.Milliseconds.end())}});
  return json::Object{{"format", Format},
                      {"kind", "tuning"},
                      {"kernel", Subject.Kernel},
                      {"symbol", Subject.Symbol},
                      {"device", Subject.Device},
                      {"values", Subject.Values},
                      {"threads", Subject.Threads},
                      {"blocks", ReferenceBlocks},
                      {"heat_ms", Heat},
                      {"winner", Winner ? json::Value(*Winner) : json::Value()},
                      {"candidates", std::move(List)}};
}

std::optional<Trials> Trials::fromJson(const json::Value &Saved) {
  const auto *List =
      json::member(Saved, "candidates").get_ptr<const json::Array *>();
  if (number(json::member(Saved, "format")) != Format ||
      text(json::member(Saved, "kind")) != "tuning" || !List ||
      List->size() <= AheadOfTime)
    return std::nullopt;
  auto Count = [](const json::Value &Given) {
    return static_cast<uint32_t>(std::min(number(Given), 1024.0));
  };
  Trials Read(
      {text(json::member(Saved, "kernel")), text(json::member(Saved, "symbol")),
       text(json::member(Saved, "device")), text(json::member(Saved, "values")),
       Count(json::member(Saved, "threads"))});
  Read.Heat = number(json::member(Saved, "heat_ms"));
  Read.ReferenceBlocks =
      static_cast<uint64_t>(number(json::member(Saved, "blocks")));
  Read.Candidates.clear();
  for (const json::Value &Entry : *List) {
    const auto *Unroll =
        std::ranges::find(UnrollNames, text(json::member(Entry, "unroll")));
    const auto *Times =
        json::member(Entry, "ms").get_ptr<const json::Array *>();
    const bool *Dropped =
        json::member(Entry, "dropped").get_ptr<const bool *>();
    if (Unroll == UnrollNames.end() || !Times || !Dropped)
      return std::nullopt;
    Candidate &C = Read.Candidates.emplace_back(
        named(text(json::member(Entry, "name")),
              Count(json::member(Entry, "min_blocks_per_sm")),
              static_cast<Unrolling>(Unroll - UnrollNames.begin())));
    C.Dropped = *Dropped;
    for (const json::Value &Time : *Times)
      C.Milliseconds.push_back(number(Time));
  }
  if (json::member(Saved, "winner").is_number())
    Read.Winner = Count(json::member(Saved, "winner"));
  if (Read.Winner.value_or(0) >= Read.Candidates.size())
    return std::nullopt;
  return Read;
}

} // namespace proteus
