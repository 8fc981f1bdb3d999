// Each function has a *passage*: its address, and a stub that is given out in
// its place. A program can come by an address in four ways.
//
// - An import that is bound already is rewritten by Rebind.cpp.
// - The loader reads the driver's table of symbols for all later imports, also
//   those of a library that nobody sees being opened. For batching, that table
//   is rewritten.
// - dlsym reads the same table. For a report, Dlsym.cpp changes its answers.
// - The answers of cuGetProcAddress are changed here.
//
// The tables of cuGetExportTable cannot be changed, since cudart checks their
// addresses. Whoever may launch through one is a leak.

#include "boundary/Gate.h"

#include "boundary/Calls.h"
#include "boundary/DriverSymbols.h"
#include "boundary/Exits.h"
#include "boundary/Loader.h"
#include "boundary/Rebind.h"
#include "boundary/Session.h"

#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

constexpr size_t MostPassages = 2048, StubSize = 16;

struct Passage {
  /// Where the stub jumps: to ProteusEnter, or to the target.
  std::atomic<void *> Entry;
  void *Target;
  proteus::boundary::CallKind Kind;
  std::array<char, 71> Name;
};
static_assert(sizeof(Passage) == 88);

} // namespace

extern "C" {
[[gnu::used]] constinit std::array<Passage, MostPassages> ProteusPassages{};
[[gnu::visibility("hidden")]] extern char ProteusStubs[], ProteusEnter[];
}

// No function of the driver takes more than two floats, so the last two of
// their registers can carry the caller's stack and the passage.
asm(R"(
  .pushsection .text
  .balign 16
  .globl ProteusStubs, ProteusEnter
  .hidden ProteusStubs, ProteusEnter
ProteusStubs:
  .set .LOffset, 0
  .rept 2048
  lea ProteusPassages + .LOffset(%rip), %r11
  jmp *(%r11)
  .balign 16
  .set .LOffset, .LOffset + 88
  .endr
ProteusEnter:
  movq %rsp, %xmm6
  movq %r11, %xmm7
  jmp proteusPass
  .popsection
)");

namespace proteus::boundary {
namespace {

using Word = uintptr_t;
/// The arguments after the sixth. The most that any function has are nine.
using StackWords = std::array<Word, 12>;

constinit std::atomic<size_t> Count = 0;
constinit pthread_mutex_t Adding = PTHREAD_MUTEX_INITIALIZER;
constinit std::atomic<GateUse> Use = GateUse::Shut;
constinit std::atomic<bool> Decided = false, Reports = false, Bypassed = false;
constinit std::atomic<const char *> Leak = nullptr;
constinit AddressRange OfDriver, OfBoundary;

void *stubOf(size_t Index) { return ProteusStubs + (Index * StubSize); }

void *findStub(const void *Target) {
  for (size_t I = 0, End = Count; I != End; ++I)
    if (ProteusPassages[I].Target == Target)
      return stubOf(I);
  return nullptr;
}

/// A lookup must give the same address for a function each time.
void connect(Passage &Through) {
  const bool IsNeeded = !Bypassed || Through.Kind == CallKind::Lookup ||
                        (Reports && isTimed(Through.Kind));
  Through.Entry = IsNeeded ? ProteusEnter : Through.Target;
}

void *addPassage(const char *Name, void *Target) {
  const CallKind Kind = kindOf(Name);
  if (!Target || isAtGate(Target) || Kind == CallKind::Harmless ||
      (Use == GateUse::Report && !isTimed(Kind) && Kind != CallKind::Lookup))
    return Target;
  pthread_mutex_lock(&Adding);
  void *Stub = findStub(Target);
  if (const size_t Index = Count; !Stub && Index != MostPassages) {
    Passage &Added = ProteusPassages[Index];
    Added.Target = Target;
    Added.Kind = Kind;
    connect(Added);
    std::strncat(Added.Name.data(), Name, Added.Name.size() - 1);
    Stub = stubOf(Count++);
  }
  pthread_mutex_unlock(&Adding);
  if (!Stub)
    noteLeak("the driver has more functions than Proteus can watch");
  return Stub ? Stub : Target;
}

/// The stack of a fiber may end just above the caller's frame.
StackWords readStack(const Word *From) {
  constexpr Word PageSize = 4096;
  StackWords Copy{};
  const size_t InPage = PageSize - (reinterpret_cast<Word>(From) % PageSize);
  size_t Size = sizeof Copy;
  if (InPage < Size || InPage == PageSize) {
    // The kernel reads the set of signals before it rejects the operation.
    const int Error = errno;
    const size_t Before = InPage % PageSize;
    syscall(SYS_rt_sigprocmask, -1, From + (Before / sizeof(Word)), nullptr,
            sizeof(Word));
    if (errno == EFAULT)
      Size = Before;
    errno = Error;
  }
  // AddressSanitizer's memcpy would object to the words beyond the arguments.
  for (size_t I = 0; I != Size / sizeof(Word); ++I)
    Copy[I] = static_cast<const volatile Word *>(From)[I];
  return Copy;
}

const char *variable(const char *Name) {
  const char *Value = secure_getenv(Name);
  Value = Value ? Value + std::strspn(Value, " \t") : nullptr;
  return Value && *Value ? Value : nullptr;
}

bool isOn(const char *Value) {
  return std::strchr("1tTyYaA", *Value) || !strncasecmp(Value, "on", 2);
}

bool timesCalls() {
  const char *Calls = variable("PROTEUS_REPORT_CALLS");
  return Calls && isOn(Calls) && variable("PROTEUS_REPORT");
}

/// The runtime parses these variables too, but only after cudart has asked for
/// its functions.
GateUse wantedUse() {
  const char *Batch = variable("PROTEUS_BATCH");
  const char *Disable = variable("PROTEUS_DISABLE");
  if ((Batch ? isOn(Batch) : PROTEUS_BATCH_DEFAULT) && lifts() &&
      !(Disable && isOn(Disable)))
    return GateUse::Batching;
  return timesCalls() ? GateUse::Report : GateUse::Shut;
}

void admit(const char *Symbol, void *Target) {
  // A stand-in may have found the driver's function before now.
  void *First = findSymbol(RTLD_DEFAULT, Symbol);
  if (First && OfBoundary.holds(First))
    First = findSymbol(RTLD_NEXT, Symbol);
  if (!First || First == Target || isAtGate(First))
    addPassage(Symbol, Target);
  else if (kindOf(Symbol) != CallKind::Harmless)
    noteLeak("another library stands in for functions of the driver");
}

bool hasTool() {
  return variable("CUDA_INJECTION64_PATH") ||
         variable("NV_SANITIZER_INJECTION_PORT_BASE") || isDlopenReplaced();
}

void open(GateUse Wanted, const DriverSymbols &Driver) {
  if (hasDriverStarted())
    return noteLeak(
        "the driver had started before Proteus came into the process");
  OfDriver = Driver.range();
  OfBoundary = rangeOf(&Use);
  Reports = timesCalls();
  Use = Wanted;
  Driver.forEach(admit);
  if (Wanted != GateUse::Batching)
    return;
  findExits();
  if (!Driver.redirect(throughGate))
    noteLeak("the system forbids redirecting the driver's functions");
}

} // namespace

extern "C" [[gnu::used]] CUresult proteusPass(Word A, Word B, Word C, Word D,
                                              Word E, Word F, double X,
                                              double Y, double, double, double,
                                              double, double StackBits,
                                              double PassageBits) {
  const auto *Stack = std::bit_cast<const Word *>(StackBits);
  const Passage &Through = *std::bit_cast<const Passage *>(PassageBits);
  const auto *Caller = std::bit_cast<const void *>(Stack[0]);
  const StackWords Rest = readStack(Stack + 1);
  auto Own = [&] {
    CUresult Result = reinterpret_cast<CUresult (*)(
        Word, Word, Word, Word, Word, Word, double, double, StackWords)>(
        Through.Target)(A, B, C, D, E, F, X, Y, Rest);
    if (Result != CUDA_SUCCESS || OfDriver.holds(Caller))
      return Result;
    if (Through.Kind == CallKind::Lookup) {
      void *&Found = *std::bit_cast<void **>(B);
      Found = addPassage(std::bit_cast<const char *>(A), Found);
    } else if (Through.Kind == CallKind::PrivateTable &&
               mayLaunchThrough(std::bit_cast<const void *>(B),
                                pathOf(Caller))) {
      noteLeak(
          "a library, such as cuBLAS, uses the driver's private functions");
    } else if (Through.Kind == CallKind::BarsGraphs) {
      noteLeak("the program uses texture references or attributes of streams");
    }
    return Result;
  };
  Listener *Runtime = KnownListener.load(std::memory_order_acquire);
  if (!Runtime || OfDriver.holds(Caller))
    return Own();
  const bool IsProgram = !Inside || OfBoundary.holds(Caller);
  return Runtime->pass({Through.Name.data(), Through.Kind, IsProgram,
                        IsProgram && Reports && isTimed(Through.Kind),
                        std::bit_cast<void *>(A)},
                       Proceed(Own));
}

void openGate(bool IsLastChance) {
  if (Decided.load(std::memory_order_acquire))
    return;
  const GateUse Wanted = wantedUse();
  if (Wanted == GateUse::Shut) {
    Decided = IsLastChance;
    return;
  }
  if (hasTool()) {
    noteLeak("a profiler or a checker is attached");
    Decided = true;
    return;
  }
  const int Error = errno;
  // Threads that come at once all do the same, since to wait for one that needs
  // the loader would hang a constructor.
  if (const DriverSymbols Driver; Driver.exists()) {
    open(Wanted, Driver);
    rebindForGate(/*MayHaveCopied=*/IsLastChance);
    Decided = true;
  }
  errno = Error;
}

GateUse gateUse() { return Use; }

// A passage that is being added may be missed, and then only stays slower.
void bypassGate() {
  Bypassed = true;
  for (size_t I = 0, End = Count; I != End; ++I)
    connect(ProteusPassages[I]);
}

void *throughGate(void *Target) {
  void *Stub = findStub(Target);
  return Stub ? Stub : Target;
}

void *gateFor(const char *Symbol) {
  for (size_t I = 0, End = Count; I != End; ++I)
    if (std::strcmp(ProteusPassages[I].Name.data(), Symbol) == 0)
      return stubOf(I);
  return nullptr;
}

bool isAtGate(const void *Address) {
  return Address >= stubOf(0) && Address < stubOf(MostPassages);
}

void noteLeak(const char *Why) { Leak = Why; }
const char *gateLeak() { return Leak; }

} // namespace proteus::boundary
