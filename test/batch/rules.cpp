// When launches are held back, when they are sent, and when batching is off.
//
// RUN: %S/Inputs/prepare sm_75 %prefix
// RUN: export LD_LIBRARY_PATH=.:%prefix/lib:$LD_LIBRARY_PATH PROTEUS_BATCH=always PROTEUS_SUMMARY=1
// RUN: %plain_cxx -std=c++20 -isystem %cuda_home/include -fPIC -c %s -o rules.o
// RUN: %plain_cxx rules.o libcuda.so.1 -o rules
// RUN: %plain_cc -isystem %cuda_home/include -shared -fPIC %S/Inputs/late.c libcuda.so.1 -o liblate.so
// RUN: batches() { "$@" 2>&1 | tee log.txt | grep -E 'proteus: batched [0-9]+ of'; }
// RUN: says() { "${@:2}" 2>&1 | tee log.txt | grep -F "$1"; }
// RUN: export RUN="%proteus run -- ./rules"
//
// Whatever is held goes out in time.
// RUN: for case in late-library callback full-queue unload signatures fork contexts streams; do batches $RUN $case || exit 1; done
// RUN: says 'it stopped, since the driver refused a launch' $RUN refused
// RUN: for case in exit quick_exit exec; do says 'the driver has all launches' $RUN $case || exit 1; done
//
// The check of a variant's shared memory ends no batch.
// RUN: PROTEUS_AUTO=0 PROTEUS_ASYNC_COMPILATION=0 PROTEUS_TUNE=0 batches $RUN shared-memory
// RUN: grep 'specialized 1 of 1' log.txt
//
// Batching also works if the boundary comes as it does under proteus-nvcc.
// RUN: echo '#include <dlfcn.h>' >attach.c
// RUN: echo '__attribute__((constructor)) void attach(void) { dlopen("libproteus-boundary.so", RTLD_NOW); }' >>attach.c
// RUN: %plain_cc -c attach.c && %plain_cxx rules.o attach.o libcuda.so.1 -o attached
// RUN: batches ./attached late-library
//
// Batching stays where it measures faster, and only there.
// The fake's times are such that the true pace of the launches ends no rest.
// RUN: won() { PROTEUS_BATCH=1 PROTEUS_CACHE_DIR=won FAKE_LAUNCH_US=96 FAKE_NODE_US=48 "$@"; }
// RUN: lost() { PROTEUS_BATCH=1 PROTEUS_CACHE_DIR=lost FAKE_LAUNCH_US=0.01 FAKE_NODE_US=0.02 "$@"; }
// RUN: for way in won lost; do PROTEUS_REPORT=$way.json $way batches $RUN sweep || exit 1; done
// RUN: %python -c 'import json; won, lost = (json.load(open(f))["batching"] for f in ("won.json", "lost.json")); \
// RUN:   assert won["gain"] > 1 and won["batched_launches"] > won["launches"] / 3, won; \
// RUN:   assert lost["gain"] < 1 and lost["batched_launches"] < lost["launches"] / 4, lost'
//
// The next run has no trial. Its gain is the stored one, not the fake's new
// one.
// RUN: won env FAKE_NODE_US=10 $RUN sweep 2>&1 | grep -E 'that was [12]\.[0-9]+ times as fast'
// RUN: lost says 'not batched: it was not found to be faster' $RUN sweep
//
// Otherwise the closing lines say why not.
// RUN: says 'not batched: too few launches come in a row, mostly because of cuCtxSynchronize' $RUN waits
// RUN: says "not batched: a library, such as cuBLAS, uses the driver's private" $RUN private-table
// RUN: says 'not batched: the program uses texture references' $RUN texture
// RUN: says 'or attributes of streams' $RUN stream-attribute
// RUN: PROTEUS_DISABLE=1 says 'not batched: Proteus is disabled' $RUN waits
// RUN: CUDA_LAUNCH_BLOCKING=1 says 'not batched: CUDA_LAUNCH_BLOCKING is set' $RUN waits
// RUN: CUDA_INJECTION64_PATH=none says 'not batched: a profiler or a checker is attached' $RUN waits
// RUN: echo 'int cuMemsetD8Async(void) { return 0; }' | %plain_cc -shared -x c - -o libfront.so
// RUN: LD_PRELOAD=libfront.so says 'not batched: another library stands in' $RUN waits
//
// By default, batching is tried, and nothing is said if there was none.
// RUN: unset PROTEUS_BATCH
// RUN: batches $RUN sweep
// RUN: $RUN waits >log.txt 2>&1 && not grep batched log.txt
//
// Without it the gate is shut, also for a report. Nor does the runtime need the
// room for thread-local variables that a process may have used up.
// RUN: export PROTEUS_BATCH=0
// RUN: for report in '' report.json; do PROTEUS_REPORT=$report $RUN shut >log.txt 2>&1 && not grep batched log.txt || exit 1; done
// RUN: llvm-readelf -d %prefix/lib/libproteus.so | not grep STATIC_TLS

#include "Inputs/Kernels.h"

#include <atomic>
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>

extern "C" long fakeSubmitted();
extern "C" long fakeGraphLaunches();
extern "C" long fakeObjects();
extern "C" void fakeRefuseLaunches(bool);

static CUcontext Context;
static Kernels *Code;
static Word *Cell, Expected;
static long Launched;
static unsigned SharedBytes;

static void mix(Word Value, unsigned Block = 32, CUstream Stream = nullptr) {
  void *Args[] = {&Cell, &Value};
  EXPECT(cuLaunchKernel(Code->Mix, 1, 1, 1, Block, 1, 1, SharedBytes, Stream,
                        Args, nullptr) == 0);
  Expected = (Expected * 6364136223846793005) + Value + (31 * Block) + 1;
  ++Launched;
}

static void check() { EXPECT(cuCtxSynchronize() == 0 && *Cell == Expected); }

/// Launches until the driver lacks some launches, which are then surely held.
static void holdSome(CUstream Stream = nullptr) {
  for (const long Before = fakeGraphLaunches();;) {
    for (int I = 0; I != 12; ++I) {
      mix(I, 32, Stream);
      if (fakeGraphLaunches() > Before && I == 5 &&
          fakeSubmitted() + 3 < Launched)
        return;
    }
    check();
  }
}

static void tellWhetherAllWent() {
  if (fakeSubmitted() == Launched)
    fputs("the driver has all launches\n", stderr);
}

/// The driver's functions keep all their arguments, also on a fiber whose stack
/// ends just above the call.
static void passArguments() {
  holdSome();
  EXPECT(cuTensorMapEncodeIm2col({}, {}, 0, {}, {}, {}, {}, {}, 4, 0, {}, {},
                                 {}, {}, CUtensorMapFloatOOBfill(1)) == 41);
  constexpr size_t Size = 1 << 18;
  auto *Stack = static_cast<char *>(mmap(nullptr, Size + 4096, PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(Stack, Size, PROT_READ | PROT_WRITE);
  ucontext_t Fiber, Main;
  getcontext(&Fiber);
  Fiber.uc_stack = {Stack, 0, Size};
  Fiber.uc_link = &Main;
  holdSome();
  makecontext(&Fiber,
              reinterpret_cast<void (*)()>(+[] { cuStreamQuery(nullptr); }), 0);
  swapcontext(&Main, &Fiber);
  EXPECT(fakeSubmitted() == Launched);
}

/// One thread fills the queue behind a kernel that waits for another's call.
static void fillQueue() {
  Word *Flag = mappedWords(1), One = 1;
  CUstream Side;
  EXPECT(cuStreamCreate(&Side, CU_STREAM_NON_BLOCKING) == 0);
  for (int I = 0; fakeGraphLaunches() < 100; ++I)
    mix(I);
  check();
  void *Args[] = {&Flag, &One};
  cuLaunchKernel(Code->Await, 1, 1, 1, 1, 1, 1, 0, nullptr, Args, nullptr);
  std::thread Releasing([&] {
    for (long Before = 0; Before != fakeSubmitted(); usleep(100'000))
      Before = fakeSubmitted();
    cuCtxSetCurrent(Context);
    cuStreamWriteValue64(Side, CUdeviceptr(Flag), 1, 0);
  });
  for (int I = 0; I != 20'000; ++I)
    mix(I);
  Releasing.join();
}

/// A host function may try a call, which fails. The batch must not be lost.
static void callFromHostFunction() {
  static std::atomic<int> Stage;
  CUstream Side;
  EXPECT(cuStreamCreate(&Side, CU_STREAM_NON_BLOCKING) == 0);
  for (int Turn = 0; Turn != 20; ++Turn) {
    holdSome();
    check();
    Stage = 0;
    cuLaunchHostFunc(
        Side,
        [](void *) {
          while (Stage == 0) {
          }
          EXPECT(cuStreamQuery(nullptr) == CUDA_ERROR_NOT_PERMITTED);
          Stage = 2;
        },
        nullptr);
    for (int I = 0; I != 6; ++I)
      mix(I);
    for (Stage = 1; Stage != 2;)
      std::this_thread::yield();
  }
}

/// A held launch that the driver refuses after all is reported by the next
/// wait.
static void refuse() {
  CUresult Result = CUDA_SUCCESS;
  while (Result == CUDA_SUCCESS) {
    holdSome();
    fakeRefuseLaunches(true);
    Result = cuCtxSynchronize();
    fakeRefuseLaunches(false);
    EXPECT((Result == CUDA_SUCCESS) == (fakeSubmitted() == Launched));
  }
  EXPECT(Result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  Expected = *Cell;
}

/// The batch goes to its own context, whichever thread sends it, and nothing of
/// a context is used after its reset.
static void changeContexts() {
  CUcontext Other = nullptr;
  EXPECT(cuDevicePrimaryCtxRetain(&Other, 1) == 0);
  for (int Turn = 0; Turn != 3; ++Turn) {
    holdSome();
    EXPECT(cuCtxPushCurrent(Other) == 0);
    check();
    holdSome();
    while (fakeSubmitted() != Launched)
      std::this_thread::yield();
    holdSome();
    EXPECT(cuCtxPopCurrent(&Other) == 0 && cuDevicePrimaryCtxReset(1) == 0);
    EXPECT(*Cell == Expected);
  }
}

/// The graphs and events of a stream go with it.
static void endStreams() {
  for (int Turn = 0; Turn != 40; ++Turn) {
    CUstream Stream = nullptr;
    EXPECT(cuStreamCreate(&Stream, 0) == 0);
    holdSome(Stream);
    const long Before = fakeObjects();
    EXPECT(cuStreamDestroy(Stream) == 0 && fakeObjects() < Before);
    check();
  }
}

static const std::map<std::string, void (*)()> Cases{
    {"late-library",
     [] {
       // Nothing tells the boundary of this library.
       auto *Find = reinterpret_cast<decltype(&dlsym)>(
           dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5"));
       void *Late = dlopen("liblate.so", RTLD_LAZY);
       auto *Read =
           reinterpret_cast<int (*)(Word *, Word *)>(Find(Late, "lateRead"));
       auto *Query = reinterpret_cast<int (*)()>(Find(Late, "lateQuery"));
       for (Word Value, Turn = 0; Turn != 10; ++Turn) {
         holdSome();
         EXPECT(Read(&Value, Cell) == 0 && Value == Expected);
         holdSome();
         Query();
         EXPECT(fakeSubmitted() == Launched);
       }
     }},
    {"callback", callFromHostFunction},
    {"contexts", changeContexts},
    {"streams", endStreams},
    {"shut",
     [] {
       for (int I = 0; I != 1000; ++I) {
         mix(I);
         EXPECT(fakeSubmitted() == Launched);
       }
       Dl_info Owner;
       EXPECT(dladdr(driverSymbol("cuMemAlloc_v2"), &Owner) &&
              strstr(Owner.dli_fname, "libcuda"));
     }},
    {"stream-attribute",
     [] {
       const CUstreamAttrValue Remote{.memSyncDomain =
                                          CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE};
       cuStreamSetAttribute(nullptr, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
                            &Remote);
       for (int I = 0; I != 1000; ++I)
         mix(I);
     }},
    {"full-queue", fillQueue},
    {"refused", refuse},
    {"signatures", passArguments},
    {"unload",
     [] {
       holdSome();
       EXPECT(cuLibraryUnload(Code->Library) == 0);
       *Code = Kernels("kernels.cubin", false);
       holdSome();
     }},
    {"fork",
     [] {
       holdSome();
       if (fork() == 0)
         _exit(fakeSubmitted() != Launched);
       int Status = 1;
       EXPECT(wait(&Status) > 0 && Status == 0);
     }},
    {"exit",
     [] {
       atexit(tellWhetherAllWent);
       holdSome();
       exit(0);
     }},
    {"quick_exit",
     [] {
       at_quick_exit(tellWhetherAllWent);
       holdSome();
       quick_exit(0);
     }},
    {"exec",
     [] {
       holdSome();
       execl("/", "/", nullptr);
       tellWhetherAllWent();
     }},
    {"sweep",
     [] {
       // With the waits, a busy machine too has moments to build a graph.
       for (int Step = 0; Step != 250; ++Step) {
         for (int I = 0; I != 160; ++I)
           mix(Step, 32 * (1 + (I % 7)));
         check();
       }
     }},
    {"shared-memory",
     [] {
       Code = new Kernels("kernels.ptx", false);
       SharedBytes = 64;
       holdSome();
     }},
    {"waits",
     [] {
       for (int I = 0; I != 100; ++I) {
         mix(I);
         check();
       }
     }},
    {"private-table",
     [] {
       const void *Table;
       const CUuuid Id{"not of cudart"};
       cuGetExportTable(&Table, &Id);
       auto IsAtGate = [] { return cuCtxResetPersistingL2Cache() == 0; };
       EXPECT(IsAtGate());
       for (int I = 0; I != 1000; ++I)
         mix(I);
       // Once batching is off, calls go straight to the driver.
       EXPECT(!IsAtGate());
     }},
    {"texture", [] {
       auto *Set = reinterpret_cast<int (*)(void *, float, float)>(
           driverSymbol("cuTexRefSetMipmapLevelClamp"));
       EXPECT(Set(nullptr, 1.5, 2.5) == 0);
       for (int I = 0; I != 1000; ++I)
         mix(I);
     }}};

int main(int, char **Words) {
  alarm(60);
  Context = startDriver();
  Code = new Kernels("kernels.cubin", false);
  Cell = mappedWords(1);
  Cases.at(Words[1])();
  check();
}
