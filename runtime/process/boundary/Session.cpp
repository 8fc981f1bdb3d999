#include "boundary/Session.h"

#include "boundary/Blind.h"
#include "boundary/Dlsym.h"
#include "boundary/Exits.h"
#include "boundary/Gate.h"
#include "boundary/Hooks.h"
#include "boundary/Loader.h"
#include "boundary/Rebind.h"

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <unistd.h>

namespace proteus::boundary {
namespace {

constexpr const char *RuntimeName = "libproteus.so";

constinit std::array<char, PATH_MAX> RuntimePath{};
constinit std::atomic<const AnnotationList *> Annotated = nullptr;
constinit std::atomic<const char *> Gap = nullptr;
constinit std::atomic<bool> Lifts = true, Failed = false;
/// Whether the loader itself sends the process's lookups here.
constinit bool IsInFront = true;

/// The library that holds \p Text may be closed.
void keepAnnotations(const char *Text) {
  const size_t Size = std::strlen(Text) + 1;
  auto *Node =
      static_cast<AnnotationList *>(std::malloc(sizeof(AnnotationList) + Size));
  if (!Node)
    return;
  *Node = {Annotated, static_cast<char *>(std::memcpy(Node + 1, Text, Size))};
  while (!Annotated.compare_exchange_weak(Node->Next, Node))
    ;
}

class Answers final : public Interface {
public:
  bool lifts() const override { return Lifts; }
  void refresh() const override { boundary::refresh(); }
  bool isBlind() const override { return boundary::isBlind(); }
  const AnnotationList *annotations() const override { return Annotated; }

  const char *gap() const override {
    return isBlind() ? "the program uses green contexts, or a function of the "
                       "driver that Proteus does not know"
                     : Gap.load();
  }
  void endBatching() const override { bypassGate(); }
  const char *gateLeak() const override {
    const char *Why = boundary::gateLeak();
    return Why ? Why : gap();
  }
  const char *ownerOf(const void *Address) const override {
    const char *Path = pathOf(Address);
    return Path ? fileName(Path) : nullptr;
  }
  decltype(&cuLaunchKernelEx) launcher() const override {
    return reinterpret_cast<decltype(&cuLaunchKernelEx)>(
        findHook("cuLaunchKernelEx")->linkedEntry());
  }
};

constexpr Answers ForRuntime;

/// The runtime lies beside this library, whose name may be a link, or relative
/// to a folder that the program will leave.
void findRuntime() {
  if (RuntimePath[0] || !realpath(pathOf(&Gap), RuntimePath.data()))
    return;
  char *Name = std::strrchr(RuntimePath.data(), '/') + 1;
  std::snprintf(Name, RuntimePath.end() - Name, "%s", RuntimeName);
}

__attribute__((constructor(101))) void start() {
  const int Error = errno;
  if (*pathOf(&Gap) != '/')
    findRuntime();
  IsInFront = isInFrontOfLibc();
  if (!IsInFront)
    standBeforeGlobalDlsym();
  // A library that is opened late is searched after the driver, or not at all.
  const bool HasDriver = findInDriver("cuInit") != nullptr;
  if (HasDriver)
    openGate(/*IsLastChance=*/false);
  if (!IsInFront || HasDriver)
    rebindLoadedObjects();
  errno = Error;
}

void giveUp(const char *Cause, const char *Cure) {
  if (Failed.exchange(true))
    return;
  // A library that was built with the plugin may yet bring the runtime.
  noteGap("the runtime was not there for the first calls");
  const char *Strict = secure_getenv("PROTEUS_STRICT");
  bool IsStrict = Strict && *Strict &&
                  (std::strchr("1tTyY", *Strict) || !strcasecmp(Strict, "on"));
  std::fprintf(stderr, "proteus: %s: cannot use %s (%s); %s%s\n",
               IsStrict ? "error" : "warning", RuntimePath.data(), Cause, Cure,
               IsStrict ? "" : "; running ahead-of-time code");
  if (IsStrict)
    _exit(1);
}

} // namespace

Listener *openListener() {
  if (Failed)
    return nullptr;
  const int Error = errno;
  findRuntime();
  // A process has one runtime, whichever install a plugin build has brought.
  void *Runtime = dlopen(RuntimeName, RTLD_NOW | RTLD_NOLOAD);
  // Unless the runtime has a C++ library of its own, it would allocate through
  // the program's operators, from several threads and within calls of CUDA.
  if (!PROTEUS_STATIC_LIBSTDCXX && !Runtime && hasOwnAllocator()) {
    giveUp("it would share the program's own operator new",
           "build Proteus with -DPROTEUS_STATIC_LIBSTDCXX=ON");
    errno = Error;
    return nullptr;
  }
  if (!Runtime)
    Runtime =
        dlopen(RuntimePath[0] ? RuntimePath.data() : RuntimeName, RTLD_NOW);
  auto *Open = reinterpret_cast<decltype(&__proteus_listener)>(
      Runtime ? findSymbol(Runtime, "__proteus_listener") : nullptr);
  Listener *Opened = Open ? Open(Version, &ForRuntime) : nullptr;
  if (!Opened)
    giveUp(Runtime ? "the process has the runtime of another release"
                   : dlerror(),
           "install Proteus again");
  if (Opened && Lifts && !isDlopenReplaced())
    findExits();
  KnownListener = Opened;
  errno = Error;
  return Opened;
}

bool isInFront() { return IsInFront; }

bool lifts() { return Lifts; }

void noteGap(const char *Why) { Gap = Why; }

void refresh() {
  if (!IsInFront)
    rebindLoadedObjects();
  rebindForGate(/*MayHaveCopied=*/false);
}

} // namespace proteus::boundary

using namespace proteus::boundary;

void __proteus_attach(const char *Annotations) {
  if (Annotations && *Annotations)
    keepAnnotations(Annotations);
  Lifts = true;
  refresh();
}

void *__proteus_runtime_function(const char *Name) {
  return listener() ? findSymbolIn(RuntimeName, Name) : nullptr;
}

const Interface *__proteus_watch(uint32_t Wanted, bool Alone) {
  if (Wanted != Version)
    return nullptr;
  if (Alone)
    Lifts = false;
  refresh();
  return &ForRuntime;
}

/// AddressSanitizer would end a process in which another library comes first.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char *__asan_default_options() {
  return "verify_asan_link_order=0";
}
