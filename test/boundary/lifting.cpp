// Which kernels are lifted, and when; and what the closing lines say.
//
// RUN: %S/Inputs/prepare %prefix
// RUN: %plain_cxx -isystem %cuda_home/include %s -o program
// RUN: export LD_LIBRARY_PATH=.:$LD_LIBRARY_PATH PROTEUS_TUNE=0 PROTEUS_ASYNC_TEST_BLOCKING=1
// RUN: export PROTEUS_CACHE_DIR=cache PROTEUS_STRICT=1
//
// A kernel that takes no time is not even lifted.
// RUN: FAKE_LAUNCH_MS=0.001 %proteus run -- ./program scale.fatbin 20 2>&1 | FileCheck %s --check-prefix=COLD
// RUN: %proteus cache list | not grep scale
// COLD: last: original
// COLD-NEXT: proteus: specialized 0 of 1 kernel, in 0 of 20 launches
// COLD-NEXT: proteus: not specialized: scale (100% of the kernels' time): launches too short to plan
//
// A hot one is, and the next run starts with its variant.
// RUN: %proteus run -- ./program scale.fatbin 20 2>&1 | FileCheck %s --check-prefix=HOT
// HOT: first: original
// HOT: proteus: specialized 1 of 1 kernel, in {{[1-9][0-9]?}} of 20 launches
// HOT-NOT: proteus
// RUN: %run %proteus run --quiet -- ./program scale.fatbin 1 2>&1 | FileCheck %s --check-prefix=WARM
// WARM: first: variant
// WARM-NOT: proteus:
// WARM: report: scale: calls=1 specialized=1 variants=1 compiled=0
//
// That holds too if the only launch is over before anything is known of it.
// RUN: rm -r cache
// RUN: FAKE_LAUNCH_MS=50 %proteus run -- ./program scale.fatbin 1 | grep 'first: original'
// RUN: PROTEUS_FROZEN=1 %proteus run -- ./program scale.fatbin 1 | grep 'first: variant'
//
// The exit does not wait for the lifter. Another process lifts the kernel, and
// compiles the variant that its launch would have had.
// RUN: rm -r cache
// RUN: once() { FAKE_LAUNCH_MS=50 PROTEUS_ASYNC_TEST_BLOCKING=0 taskset -c $(taskset -cp $$ | grep -oE '[0-9]+$') \
// RUN:   %proteus run -- ./program scale.fatbin 1; }
// RUN: once | grep 'first: original'
//
// That process gives up if those of other tests have taken its core.
// RUN: for ((tries = 1; ; ++tries)); do %proteus cache list | grep blockDim && break; \
// RUN:   test $SECONDS -lt 240 || exit; sleep 0.1; ((tries %% 100)) || { rm -r cache && once; }; done
// RUN: %run %proteus run --quiet -- ./program scale.fatbin 1 2>&1 | FileCheck %s --check-prefix=WARM
//
// A process that ends with _exit keeps what it has learned, and its status.
// RUN: for batch in 0 1; do rm -r cache; LAST_WORD=7 PROTEUS_BATCH=$batch FAKE_LAUNCH_MS=50 \
// RUN:   %proteus run --quiet -- ./program scale.fatbin 1 || test $? = 7 || exit; \
// RUN:   PROTEUS_FROZEN=1 %proteus run -- ./program scale.fatbin 1 | grep 'first: variant' || exit; done
//
// A signal handler may have interrupted malloc, so its _exit does nothing more.
// RUN: IN_HANDLER=1 %proteus run -- ./program scale.fatbin 1 2>&1 | FileCheck %s --check-prefix=HANDLER
// HANDLER: last:
// HANDLER-NOT: proteus:
//
// A large image is read beside the first launch, and then lifted like any
// other.
// RUN: (cat %S/Inputs/scale.ptx; seq -f '// %%60.0f' 80000) >large.ptx
// RUN: PAUSE_US=20000 %proteus run -- ./program large.ptx 60 | FileCheck %s --check-prefix=LARGE
// RUN: PROTEUS_FROZEN=1 %proteus run -- ./program large.ptx 1 | grep 'first: variant'
// LARGE: first: original
// LARGE: last: variant
//
// Of several ranks, only the first prints.
// RUN: OMPI_COMM_WORLD_RANK=1 %proteus run -- ./program scale.fatbin 1 2>&1 | not grep proteus:
//
// Without a toolkit, the driver gets PTX.
// RUN: env -u CUDA_HOME PATH=/nowhere FAKE_SHOWS_LOADS=1 PROTEUS_CACHE_DIR=bare \
// RUN:   %proteus run -- ./program %S/Inputs/scale.ptx 20 | grep -x PTX
//
// A toolkit of the other major version assembles too.
// RUN: mkdir -p other/bin && ln -s %cuda_home/nvvm other && ln -s %cuda_home/bin/ptxas other/bin
// RUN: grep -qx cuda_major=12 %prefix/lib/pkgconfig/proteus.pc && major=13 || major=12
// RUN: echo "CUDA Version $major.0" >other/version.txt
// RUN: CUDA_HOME=other FAKE_SHOWS_LOADS=1 PROTEUS_CACHE_DIR=mixed \
// RUN:   %proteus run -- ./program scale.fatbin 20 | grep -x cubin
//
// Code without PTX runs as it is, and the closing lines name the cure.
// RUN: fatbinary --create=bare.fatbin --image3=kind=elf,sm=90,file=scale.cubin
// RUN: %proteus run -- ./program bare.fatbin 20 2>&1 | FileCheck %s --check-prefix=BARE
// BARE: last: original
// BARE: in 0 of 20 launches
// BARE: not specialized: scale {{.*}}: the program has no PTX for this GPU; build with -gencode arch=compute_90,code=compute_90 as well
// RUN: head -c 300 %S/Inputs/scale.ptx >cut.ptx
// RUN: %proteus run -- ./program cut.ptx 20 2>&1 | FileCheck %s --check-prefix=CUT
// CUT: last: original
// CUT: not specialized: scale {{.*}}PTX
//
// The handles of unloaded code may come back for other code.
// RUN: %proteus run -- ./program scale.fatbin 20 bare.fatbin | FileCheck %s --check-prefix=AGAIN
// AGAIN: last: variant
// AGAIN: variants still loaded: 0
// AGAIN: after the unload: original
//
// NVIDIA's libraries are left alone.
// RUN: %plain_cxx -isystem %cuda_home/include %s -shared -fPIC -o libcublas.so.13
// RUN: %plain_cxx libcublas.so.13 -o user
// RUN: %proteus run -- ./user scale.fatbin 20 2>&1 | FileCheck %s --check-prefix=VENDOR
// VENDOR: last: original
// VENDOR-NOT: proteus

#include "Inputs/Client.h"

#include <csignal>
#include <unistd.h>

int main(int Count, char **Words) {
  Scale Kernel(readFile(Words[1]));
  for (int I = 0; I != std::stoi(Words[2]); ++I) {
    Kernel.launch();
    if (I == 0)
      show("first");
    if (const char *Pause = getenv("PAUSE_US"))
      usleep(std::stoi(Pause));
  }
  show("last");
  if (Count > 3) {
    CU(cuLibraryUnload)(Kernel.Library);
    printf("variants still loaded: %d\n", FAKE(fakeLoads)());
    Scale(readFile(Words[3])).launch();
    show("after the unload");
  }
  fflush(stdout);
  if (getenv("IN_HANDLER")) {
    sysv_signal(SIGUSR1, [](int) { _exit(0); });
    raise(SIGUSR1);
  }
  if (const char *Status = getenv("LAST_WORD"))
    _exit(std::stoi(Status));
}
