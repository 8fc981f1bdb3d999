// Later compiles run a registered plugin, whose contents are in the cache key.
//
// REQUIRES: llvm-headers
// RUN: %plain_cxx -w -shared -fPIC -fno-rtti -I$(dirname $(realpath $(which clang++-22)))/../include \
// RUN:   %S/Inputs/plugin.cpp -o answer.so
// RUN: %cxx -O2 %s %link -o program
//
// RUN: %run ./program answer.so answer | FileCheck %s -DCOMPILED=3
// RUN: %run ./program answer.so answer | FileCheck %s -DCOMPILED=0
// RUN: echo >> answer.so
// RUN: %run ./program answer.so answer | FileCheck %s -DCOMPILED=1
// CHECK: 2 42 2 6
// CHECK: calls=4 specialized=4 variants=3 compiled=[[COMPILED]]
//
// RUN: ./program absent.so answer 2>&1 | FileCheck %s --check-prefixes=ABSENT,PLAIN
// ABSENT: warning: cannot read absent.so: No such file {{.*}}; give registerJITPassPlugin the path
// RUN: ./program %s answer 2>&1 | FileCheck %s --check-prefixes=TEXT,PLAIN
// TEXT: warning: {{.*}}Could not load library {{.*}} build the pass plugin against LLVM 22
// RUN: ./program answer.so question 2>&1 | FileCheck %s --check-prefixes=NAME,PLAIN
// NAME: warning: {{.*}}cannot run the pipeline 'question' of {{.*}}answer.so (unknown pass name
// PLAIN: 2 4 2 6

#include <cstdio>
#include <proteus/Init.h>

[[clang::annotate("jit", 1)]] int twice(int N) { return 2 * N; }

int main(int, char **Words) {
  int Before = twice(1);
  proteus::registerJITPassPlugin(Words[1], Words[2]);
  int New = twice(2), Old = twice(1);
  proteus::clearJITPassPlugins();
  std::printf("%d %d %d %d\n", Before, New, Old, twice(3));
}
