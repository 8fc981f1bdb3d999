// Variants are launched through the driver, whose failures cudart never hears
// of. Whenever that does not succeed, the program's own cudart call follows, so
// it is the only source of errors, and they are those of the plain build.

#include "cuda/Kernel.h"

#include "Runtime.h"
#include "core/Detour.h"
#include "core/Reasons.h"
#include "cuda/Context.h"
#include "cuda/Stopwatch.h"

namespace proteus {
namespace {

/// The source of the GPU binary that the driver picked, which has that one's
/// table; or null. To compute-sanitizer it is an error to ask for a missing
/// table, so this asks as little as it can.
const Kernel::Source *findLoaded(const std::vector<Kernel::Source> &Sources,
                                 const Original &Aot) {
  std::string Target =
      "sm_" + std::to_string(Aot.attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION));
  std::vector<std::pair<Payload, const Kernel::Source *>> Likely, Others;
  for (const Kernel::Source &S : Sources)
    if (std::optional<Payload> P = decodePayload(S.Bytes))
      (P->Target.starts_with(Target) ? Likely : Others)
          .emplace_back(std::move(*P), &S);
  // Instances of one template that use nothing of their files are all alike.
  if (Likely.size() > 1 &&
      std::ranges::all_of(Likely, [&](const auto &Candidate) {
        const Payload &P = Candidate.first;
        return P.Digest == Likely[0].first.Digest && P.Bound.empty() &&
               P.Imports.empty();
      }))
    return Likely[0].second;
  for (const auto *Candidates : {&Likely, &Others})
    for (const auto &[P, S] : *Candidates)
      if (Aot.defines(P.Table))
        return S;
  return nullptr;
}

/// The payloads of \p Root and of the device functions that it reaches in other
/// files; or the reason to fall back.
Expected<std::vector<std::string>> gather(const Kernel::Source &Root,
                                          const Original &Aot) {
  std::vector<std::string> Encoded{std::string(Root.Bytes)};
  Payload First = *decodePayload(Root.Bytes);
  if (!First.Declined.empty())
    return Failure{First.Declined};
  if (First.Imports.empty())
    return Encoded;

  std::map<std::string, std::string_view> Exported;
  for (std::string_view Bytes :
       findPayloads({Root.File->PayloadsBegin, Root.File->PayloadsEnd}))
    if (std::optional<Payload> P = decodePayload(Bytes);
        P && P->Kind == PayloadKind::DeviceFunction &&
        P->Target == First.Target &&
        (P->Table.empty() || Aot.defines(P->Table)))
      Exported.emplace(P->Symbol, Bytes);

  std::set<std::string> Seen;
  for (std::vector<std::string> Needed = First.Imports; !Needed.empty();) {
    std::string Name = std::move(Needed.back());
    Needed.pop_back();
    if (!Seen.insert(Name).second)
      continue;
    auto Found = Exported.find(Name);
    if (Found == Exported.end())
      return Failure{"no IR for callee " + Name};
    Payload Callee = *decodePayload(Found->second);
    if (!Callee.Declined.empty())
      return Failure{Callee.Declined};
    Encoded.emplace_back(Found->second);
    Needed.insert(Needed.end(), Callee.Imports.begin(), Callee.Imports.end());
  }
  return Encoded;
}

} // namespace

Kernel::Kernel(const void *Stub, std::vector<Source> Sources)
    : Stub(Stub), Sources(std::move(Sources)) {}

FunctionRecord *Kernel::record() {
  return Record.get([&]() -> FunctionRecord * {
    Detour Guard;
    Runtime &Parts = Runtime::get();
    std::optional<Payload> P =
        Parts.readPayload(abi::Version, Sources.front().Bytes);
    return P ? &Parts.recordFor(*P) : nullptr;
  });
}

Kernel::Binding *Kernel::bind() {
  const Expected<Driver> &Cuda = Driver::get();
  if (Once<Binding> *Known =
          Cuda ? Bindings.find(currentContextId(*Cuda)) : nullptr)
    if (Binding *Ready = Known->peek())
      return Ready;

  // This also starts a context, as the launch would. If it fails, so will the
  // launch, whose error then replaces the one that this leaves.
  Detour Guard;
  void *Function = nullptr;
  if (Sources.front().File->GetFunction(&Function, Stub) != 0)
    return nullptr;
  if (!Cuda) {
    Runtime::get().log().fail("driver", Cuda.message(), FallingBack);
    return nullptr;
  }
  uint64_t ContextId = currentContextId(*Cuda);
  if (ContextId == 0)
    return nullptr;
  return &Bindings.get(ContextId).get([&] {
    return makeBinding(*Cuda, ContextId, static_cast<CUfunction>(Function));
  });
}

Kernel::Binding Kernel::makeBinding(const Driver &Cuda, uint64_t ContextId,
                                    CUfunction Function) {
  RelaxedCapture Relaxed(Cuda);
  Binding Made;
  Made.Aot = std::make_unique<Original>(Cuda, ContextId, Function, Preferences);
  const Source *Loaded = findLoaded(Sources, *Made.Aot);
  Expected<std::vector<std::string>> Encoded =
      Loaded ? gather(*Loaded, *Made.Aot)
             : Failure{"the loaded kernel has no IR"};
  if (!Encoded) {
    Made.Declined = Encoded.message();
    return Made;
  }
  auto Make = [&] {
    return std::make_unique<Specializer>(Runtime::get(), *record(),
                                         std::move(*Encoded), *Made.Aot);
  };
  std::string Id =
      decodePayload(Loaded->Bytes)->Table + Cuda.deviceName(Made.Aot->Device);
  Made.Chooser = Choosers.get(Id).get(Make).get();
  return Made;
}

bool Kernel::launch(const Launch &L) {
  FunctionRecord *Calls = record();
  if (!Calls)
    return false;
  auto FallBack = [&](std::string_view Reason) {
    Calls->countFallback(Reason);
    return false;
  };
  if (!Runtime::get().enabled())
    return FallBack(reason::Disabled);
  Binding *Bound = bind();
  if (!Bound)
    return FallBack(reason::LaunchRefused);
  if (!Bound->Chooser)
    return FallBack(Bound->Declined);

  // The legacy stream cannot be captured.
  CUstreamCaptureStatus Capture = CU_STREAM_CAPTURE_STATUS_NONE;
  if ((L.Stream && Bound->Aot->Cuda.cuStreamIsCapturing(L.Stream, &Capture) !=
                       CUDA_SUCCESS) ||
      !Bound->Aot->accepts(L))
    return FallBack(reason::LaunchRefused);
  // A graph records the original, so that the program may inspect and edit it.
  if (Capture != CU_STREAM_CAPTURE_STATUS_NONE) {
    Calls->countCaptured();
    return false;
  }
  return run(*Bound, L);
}

bool Kernel::run(Binding &Bound, const Launch &L) {
  Original &Aot = *Bound.Aot;
  Choice Chosen = Bound.Chooser->choose(Aot, L);
  bool Launched = false;
  if (Chosen.Timed)
    Launched =
        submitTimed(Aot, Chosen.Function ? Chosen.Function : Aot.Function, L,
                    std::move(Chosen.Timed));
  else if (Chosen.Function)
    Launched = submit(Aot.Cuda, Chosen.Function, L) == CUDA_SUCCESS;

  count(Chosen, Launched);
  return Launched;
}

bool Kernel::specializeNode(CUfunction Function, const Launch &L,
                            const std::function<bool(CUfunction)> &Install) {
  Binding *Bound = record() ? bind() : nullptr;
  if (!Bound || Bound->Aot->Function != Function)
    return false;
  Choice Chosen = Bound->Chooser ? Bound->Chooser->choose(*Bound->Aot, L)
                                 : Choice::original(Bound->Declined);
  count(Chosen, Chosen.Function && Install(Chosen.Function));
  return true;
}

void Kernel::count(const Choice &Chosen, bool Used) {
  if (Chosen.Function && Used)
    record()->countSpecialized();
  else
    record()->countFallback(Chosen.Function ? reason::LaunchRefused
                                            : Chosen.Fallback);
}

} // namespace proteus
