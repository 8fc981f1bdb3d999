// Variants share the program's variables, guards included, with no -rdynamic
// and wherever the program is loaded.
//
// RUN: %cxx %opt -fvisibility=hidden %s %link -o program
// RUN: %run ./program | FileCheck %s
// RUN: %run ./program | FileCheck %s --check-prefix=WARM
// RUN: %cxx %opt -fno-pic -no-pie %s %link -o fixed
// RUN: %run ./fixed | FileCheck %s

// WARM: report: record({{.*}} specialized=2 variants=2 compiled=0 disk_hits=2

#include "Expect.h"

int Exported = 1;
static int FileLocal = 10;
namespace {
struct {
  char Pad[3];
  int History[4];
} Hidden;
} // namespace
inline int Inline = 100;
template <typename T> T PerType = 1000;

// CHECK-DAG: report: record({{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1)]] int record(int Slot) {
  Hidden.History[Slot] = Exported++ + FileLocal++ + Inline++ + PerType<int> ++;
  return Hidden.History[Slot];
}

// Only the annotated function writes it, and only main reads it.
static int WriteOnly;
// Only main writes it, and only the annotated function reads it.
static int ReadOnly = 1;

// CHECK-DAG: report: relay({{.*}} calls=2 specialized=2 variants=1
[[clang::annotate("jit", 1)]] void relay(int Gain) {
  WriteOnly = ReadOnly * Gain;
}

int Constructions;
struct Counter {
  int Value = 50;
  Counter() { ++Constructions; }
  ~Counter() { printf("destroyed at %d\n", Value); }
};

static int ticket() {
  static int Next;
  return ++Next;
}

// CHECK-DAG: destroyed at 59
// CHECK-DAG: report: advance({{.*}} calls=3 specialized=3 variants=2
[[clang::annotate("jit", 1)]] int advance(int By) {
  static Counter Shared;
  return Shared.Value += By + ticket() % 2;
}

struct Cache {
  mutable int Hits;
};
const Cache Constant = {0};

// CHECK-DAG: report: touch({{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1)]] int touch(int By) { return Constant.Hits += By; }

static int Target = 7;
static int *const Indirect[] = {nullptr, &Target};

// CHECK-DAG: report: throughTable({{.*}} calls=1 specialized=1
[[clang::annotate("jit", 1)]] int throughTable(int Index) {
  return ++*Indirect[Index];
}

extern "C" char **environ; // NOLINT(readability-identifier-naming)

// CHECK-DAG: report: libraryVariable({{.*}} calls=1 specialized=1
[[clang::annotate("jit", 1)]] char *libraryVariable(int Index) {
  return environ[Index];
}

int main() {
  EXPECT(record(1) == 1111);
  FileLocal = 20;
  EXPECT(record(3) == 1124 && Hidden.History[1] == 1111);
  EXPECT(Exported == 3 && Inline == 102 && PerType<int> == 1002);

  relay(3);
  EXPECT(WriteOnly == 3);
  ReadOnly = 2;
  relay(3);
  EXPECT(WriteOnly == 6);

  EXPECT(advance(1) == 52 && advance(5) == 57 && advance(1) == 59);
  EXPECT(Constructions == 1 && ticket() == 4);

  EXPECT(touch(1) == 1 && touch(2) == 3 && Constant.Hits == 3);
  EXPECT(throughTable(1) == 8 && Target == 8);
  EXPECT(libraryVariable(0) == environ[0]);
}
