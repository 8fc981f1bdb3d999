#include "launch/Variant.h"

#include "format/Passes.h"
#include "format/Reasons.h"
#include "launch/Context.h"
#include "launch/LaunchActor.h"
#include "launch/Spending.h"
#include "launch/Timeline.h"
#include "support/SlowPath.h"

namespace proteus {

Variant::Variant(const KernelContext &Owner, const VariantKey &Id)
    : Variant(Owner, Id, requestFor(Owner.Source, Id)) {}

Variant::Variant(const KernelContext &Owner, VariantKey Id,
                 VariantRequest Wanted)
    : Owner(Owner), Id(std::move(Id)),
      Job(Owner.Shared, Owner.Record, std::move(Wanted), Owner.Mode) {}

Variant &Variant::edited(const std::function<void(CompileRequest &)> &Edit) {
  VariantRequest Wanted = Job.request();
  Edit(Wanted.Request);
  return *Edits.get(requestIdentity(Wanted.Request)).get([&] {
    return std::make_unique<Variant>(Owner, Id, std::move(Wanted));
  });
}

Variant &Variant::suited(const Launch &L) {
  // Such a launch may be meant not to wait at all.
  if (!L.isDependent() || !Job.ready() || !Job.result()->MayStartEarly)
    return *this;
  return edited([](CompileRequest &Request) {
    Request.Options.DisabledPasses.emplace_back(EarlyStartPass);
  });
}

Variant::Loaded *Variant::moduleFor(Original &Aot, const Launch &L) {
  const std::optional<uint64_t> Stream =
      Id.CopiedConstants != 0 ? Aot.streamAmongFew(L) : 0;
  return Stream ? &Modules.get(std::pair(Aot.ContextId, *Stream)) : nullptr;
}

Stage Variant::stage(Original &Aot, const Launch &L) {
  if (!Job.ready())
    return stageOf(Job);
  Loaded *Here = moduleFor(Aot, L);
  if (!Here || !Job.result()->Declined.empty())
    return Stage::Useless;
  const CUfunction *Function = Here->Function.peek();
  return !Function   ? Stage::Compiled
         : *Function ? Stage::Ready
                     : Stage::Useless;
}

Decision Variant::planPatiently(Original &Aot, const Launch &L) {
  Job.finish();
  Variant &Code = suited(L);
  Code.Job.finish();
  for (Timeline::Wait Drain(Aot, L, Owner.Record);
       Code.stage(Aot, L) == Stage::Compiled && !Code.tryToLoad(Aot, L);)
    if (!Drain.pause(/*Patient=*/true))
      return Decision::original(Aot, L, reason::GpuBusy);
  return Code.plan(Aot, L);
}

Decision Variant::plan(Original &Aot, const Launch &L) {
  if (const std::string &Declined = Job.result()->Declined; !Declined.empty())
    return Decision::alwaysOriginal(Aot, L, Declined);
  Loaded *Found = moduleFor(Aot, L);
  if (!Found)
    return Decision::original(Aot, L, reason::LaunchRefused);
  Loaded &Here = *Found;
  CUfunction Function = *Here.Function.peek();
  if (!Function)
    return Decision::original(Aot, L, Here.Failed);

  // A file without annotations may change attributes unseen, so those that
  // decide a result are checked at every launch that depends on them.
  bool UsesClusters = Owner.kernel().UsesClusters;
  if (Here.ChangesSeen != Aot.Preferences.Changes || UsesClusters ||
      (L.SharedBytes != 0 && Here.SharedLimit != Aot.sharedLimit()))
    copyAttributes(Aot, Here);
  bool Regrouped = Here.Built->Block[0] != 0;
  return {.Plan = {Function,
                   Regrouped ? Here.Built->Grid : L.Grid,
                   Regrouped ? Here.Built->Block : L.Block,
                   Here.Copies,
                   {},
                   Here.Built->MayStartEarly,
                   Here.Built->MayTrigger},
          .Lasting = Here.Copies.empty() && !UsesClusters,
          .Code = this};
}

bool Variant::tryToLoad(Original &Aot, const Launch &L) {
  SlowPath Guard;
  Loaded &Into = *moduleFor(Aot, L);
  auto Load = [this, &Aot, &Into] {
    Into.Function.get([&] { return loadOrWarn(Aot, *Job.result(), Into); });
  };
  // Where no original runs meanwhile, the load itself waits for work that is
  // sure to end. An observer waits for all kernels anyway.
  const Outlook Allowed = Owner.Mode.Observed      ? Outlook::OtherUnknown
                          : Owner.Mode.loadsLate() ? Outlook::OthersEnd
                                                   : Outlook::AllEnds;
  if (Backlog::Pause Moment(Aot.Work, L.stream());
      Moment.outlook() <= Allowed) {
    Load();
    Moment.loadDeferred();
    return true;
  }
  if (const boundary::Interface *Seen = driverBoundary();
      Seen && Seen->isBlind())
    Owner.Record.advise(
        std::string("no moment is known to be safe for a load, since ") +
        Seen->gap());
  else
    Aot.Work.defer(&Into, Load);
  return false;
}

CUfunction Variant::loadOrWarn(Original &Aot, const Artifact &Built,
                               Loaded &Into) {
  RelaxedCapture Relaxed(Aot.Cuda);
  Into.Built = &Built;
  if (!Built.KeptShape.empty() && Owner.Source.Settings.FromFile)
    Owner.Record.advise("it keeps its shape, since it has " + Built.KeptShape +
                        ": remove its Geometry from PROTEUS_TUNED_KERNELS");
  if (Owner.kernel().Table.empty() &&
      !(Built.Bound.empty() && Built.Copies.empty()))
    if (const auto &Named = Aot.addresses(Owner.Payloads); !Named) {
      Into.Failed = Named.message();
      return nullptr;
    }
  auto Start = TimeTrace::Clock::now();
  Expected<CUfunction> Function = load(Aot, Built, Into.Copies);
  if (Function) {
    auto Time = TimeTrace::Clock::now() - Start;
    double Milliseconds =
        std::chrono::duration<double, std::milli>(Time).count();
    LoadMs += Milliseconds;
    if (Owner.Mode.Auto)
      processBudget().spend(Milliseconds);
    Aot.MayTrigger = Built.MayTrigger;
    Owner.Record.countLoad(Milliseconds);
    Owner.Shared.trace().add("load", Owner.Record.name(), Start, Time);
    Job.announce();
    if (Aot.hasStackFor(*Function))
      return *Function;
    Into.Failed = reason::NeedsStack;
    return nullptr;
  }
  // After a fault, every call fails, and the program will hear of it.
  if (CUresult State = Aot.Cuda.cuStreamQuery(nullptr);
      State == CUDA_SUCCESS || State == CUDA_ERROR_NOT_READY)
    Owner.Shared.log().fail(
        "load",
        "cannot load " + Owner.Record.name() + ": " + Function.message() +
            "; check that the GPU has free memory, and that its driver is as "
            "new as the toolkit",
        FallingBack);
  return nullptr;
}

Expected<CUfunction> Variant::load(Original &Aot, const Artifact &Built,
                                   std::vector<Transfer> &Copies) {
  const Driver &Cuda = Aot.Cuda;
  std::vector<CUdeviceptr> Table;
  Copies.clear();
  if (!Built.Bound.empty() || !Built.Copies.empty()) {
    const Expected<std::vector<CUdeviceptr>> &All =
        Aot.addresses(Owner.Payloads);
    if (!All)
      return All.failure();
    for (uint32_t Index : Built.Bound)
      Table.push_back(All->at(Index));
    for (const ConstantCopy &Copy : Built.Copies)
      Copies.push_back({.From = All->at(Copy.Variable)});
  }

  CUmodule Module = nullptr;
  CUfunction Function = nullptr;
  CUdeviceptr TableAddress = 0;
  Status Done = Cuda.check(Cuda.cuModuleLoadData(&Module, Built.Object.c_str()),
                           "cuModuleLoadData");
  if (!Done)
    return Done.failure();
  Done = Cuda.check(
      Cuda.cuModuleGetFunction(&Function, Module, Built.Entry.c_str()),
      "cuModuleGetFunction");
  if (Done && !Table.empty())
    Done = Cuda.check(
        Cuda.cuModuleGetGlobal(&TableAddress, nullptr, Module, BoundTableName),
        "cuModuleGetGlobal");
  if (Done && !Table.empty())
    Done = copyAside(Cuda, TableAddress,
                     reinterpret_cast<CUdeviceptr>(Table.data()),
                     Table.size() * sizeof TableAddress);
  for (size_t I = 0; Done && I != Copies.size(); ++I)
    Done =
        Cuda.check(Cuda.cuModuleGetGlobal(&Copies[I].To, &Copies[I].Size,
                                          Module, Built.Copies[I].Name.c_str()),
                   "cuModuleGetGlobal");
  if (!Done) {
    Cuda.cuModuleUnload(Module);
    return Done.failure();
  }
  Aot.keepVariant(Module);
  return Function;
}

void Variant::copyAttributes(const Original &Aot, Loaded &Into) {
  const Driver &Cuda = Aot.Cuda;
  CUfunction Function = *Into.Function.peek();
  unsigned Changes = Aot.Preferences.Changes;
  int SharedLimit = 0;
  if (int Config = Aot.Preferences.CacheConfig;
      Config >= 0 && Changes != Into.ChangesSeen)
    Cuda.cuFuncSetCacheConfig(Function, static_cast<CUfunc_cache>(Config));
  for (CUfunction_attribute Which :
       {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
        CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH}) {
    int Wanted = Aot.attribute(Which), Has = 0;
    Cuda.cuFuncGetAttribute(&Has, Which, Function);
    if (Has != Wanted)
      Cuda.cuFuncSetAttribute(Function, Which, Wanted);
    if (Which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      SharedLimit = Wanted;
  }
  Into.SharedLimit = SharedLimit;
  Into.ChangesSeen = Changes;
}

} // namespace proteus
