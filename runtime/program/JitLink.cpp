// Links device code with nvJitLink.

#include "program/Backends.h"
#include "program/Flags.h"
#include "program/ProcessServices.h"
#include "program/SourceText.h"
#include "program/Throw.h"
#include "support/Text.h"

#include <future>

namespace proteus::jitlink {
namespace {

constexpr LibraryVersion FirstWithRelocatable{13, 2};
constexpr LibraryVersion FirstWithLtoIrOutput{13, 3};

struct Api {
  SharedLibrary Library;
  LibraryVersion Version{};
  Imported<int *, int *> GetVersion{Library, "nvJitLinkVersion"};
  Imported<void **, uint32_t, const char **> Create{Library, "nvJitLinkCreate"};
  Imported<void **> Destroy{Library, "nvJitLinkDestroy"};
  Imported<void *, int, const void *, size_t, const char *> Add{
      Library, "nvJitLinkAddData"};
  Imported<void *> Complete{Library, "nvJitLinkComplete"};
  ImportedBuffer InfoLog{Library, "nvJitLinkGetInfoLogSize",
                         "nvJitLinkGetInfoLog"};
  ImportedBuffer ErrorLog{Library, "nvJitLinkGetErrorLogSize",
                          "nvJitLinkGetErrorLog"};
  ImportedBuffer Cubin{Library, "nvJitLinkGetLinkedCubinSize",
                       "nvJitLinkGetLinkedCubin"};
  ImportedBuffer Ptx{Library, "nvJitLinkGetLinkedPtxSize",
                     "nvJitLinkGetLinkedPtx"};
  ImportedBuffer LtoIr{Library, "nvJitLinkGetLinkedLTOIRSize",
                       "nvJitLinkGetLinkedLTOIR"};
};

Expected<Api> openApi() {
  const Expected<Toolkit> &Kit = processServices().toolkit();
  if (!Kit)
    return Kit.failure();
  Expected<SharedLibrary> Library = SharedLibrary::openForGood(Kit->NvJitLink);
  if (!Library)
    return Library.failure();
  Api Opened{*Library};
  if (!Opened.GetVersion || !Opened.Create)
    return Failure{Kit->NvJitLink + " is older than 12.3"};
  Opened.GetVersion(&Opened.Version.Major, &Opened.Version.Minor);
  return Opened;
}

const Expected<Api> &findApi() {
  static const auto *Opened = new Expected<Api>(openApi());
  return *Opened;
}

const Api &api() { return orThrow(findApi()); }

/// An nvJitLinkInputType.
int inputType(ObjectKind Kind) {
  switch (Kind) {
  case ObjectKind::Cubin:
    return 1;
  case ObjectKind::Ptx:
    return 2;
  case ObjectKind::LtoIr:
    return 3;
  case ObjectKind::Fatbin:
    return 4;
  case ObjectKind::Object:
    return 5;
  case ObjectKind::Library:
    break;
  }
  return 6;
}

void check(int Result, const std::string &What, BackendRun &Run) {
  if (Run.Handle) {
    Run.Log = api().InfoLog.text(Run.Handle.get());
    Run.ErrorLog = api().ErrorLog.text(Run.Handle.get());
  }
  // It may return success with an error in the log.
  if (Result != 0 || contains(Run.ErrorLog, "error"))
    throw Error(ErrorKind::Compiler,
                "nvJitLink " + api().Version.text() + " cannot " + What +
                    (Run.ErrorLog.empty()
                         ? " (error " + std::to_string(Result) + ")"
                         : ""),
                Run.ErrorLog);
}

void addInputs(const LinkSource &Source, ObjectKind Target, BackendRun &Run) {
  if (Source.Options.Relocatable)
    api().Version.require(FirstWithRelocatable, "nvJitLink", "Relocatable");
  if (Target == ObjectKind::LtoIr)
    api().Version.require(FirstWithLtoIrOutput, "nvJitLink",
                          "linking to LTO-IR");

  std::vector<std::string> Flags = Source.Options.flags();
  if (!Source.linksLtoIr()) // It would fail for want of a module.
    std::erase(Flags, "-lto");
  if (Target == ObjectKind::Ptx)
    Flags.emplace_back("-ptx");
  void *Handle = nullptr;
  int Result = api().Create(&Handle, Flags.size(), toArgv(Flags).data());
  if (Handle)
    Run.Handle.reset(Handle, [](void *Owned) { api().Destroy(&Owned); });
  check(Result, "take the options " + join(Flags, ", "), Run);

  for (const ObjectCode &Input : Source.Inputs) {
    check(api().Add(Handle, inputType(Input.kind()), Input.code().c_str(),
                    linkedSize(Input), Input.name().c_str()),
          "add " + Input.name(), Run);
  }
}

void complete(const LinkSource &Source, ObjectKind Target, BackendRun &Run) {
  addInputs(Source, Target, Run);
  void *Handle = Run.Handle.get();
  check(api().Complete(Handle), "link " + Source.Options.Name, Run);
  if (Target == ObjectKind::Ptx)
    Run.Code = api().Ptx.text(Handle);
  else
    Run.Code =
        (Target == ObjectKind::Cubin ? api().Cubin : api().LtoIr).bytes(Handle);
}

/// A link with LTO leaves a dangling pointer in nvJitLink's thread-local state,
/// on which a later link on that thread can crash. So each has its own thread.
void onNewThread(decltype(complete) Work, const LinkSource &Source,
                 ObjectKind Target, BackendRun &Run) {
  std::async(std::launch::async, [&] { Work(Source, Target, Run); }).get();
}

} // namespace

Expected<LibraryVersion> version() {
  if (!findApi())
    return findApi().failure();
  return api().Version;
}

void open(const LinkSource &Source, BackendRun &Run) {
  onNewThread(addInputs, Source, ObjectKind::Cubin, Run);
}

void link(const LinkSource &Source, ObjectKind Target, BackendRun &Run) {
  onNewThread(complete, Source, Target, Run);
}

} // namespace proteus::jitlink
