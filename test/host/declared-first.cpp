// An annotation holds on a function that is used before its definition, whose
// code Clang emits only at the end of the file.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

#define JIT(N) __attribute__((annotate("jit", N)))

static int onDefinition(int K);
JIT(1) static int onPrototype(int K);
inline int inlined(int K);
template <typename T> static T generic(T K);
namespace {
int hidden(int K);
} // namespace

struct Widget {
  JIT(2) explicit Widget(int K);
  JIT(2) int member(int K) const;
  int call(int K) const { return member(K); }
  int Factor;
};

static int caller(int K) {
  return onDefinition(K) + onPrototype(K) + inlined(K) + generic(K) +
         hidden(K) + Widget(K).call(K);
}

// CHECK-DAG: report: onDefinition({{.*}} calls=1 specialized=1
JIT(1) static int onDefinition(int K) { return 2 * K; }
// CHECK-DAG: report: onPrototype({{.*}} calls=1 specialized=1
static int onPrototype(int K) { return 3 * K; }
// CHECK-DAG: report: inlined({{.*}} calls=1 specialized=1
JIT(1) inline int inlined(int K) { return 5 * K; }
// CHECK-DAG: report: int generic<int>({{.*}} calls=1 specialized=1
template <typename T> JIT(1) static T generic(T K) { return 7 * K; }
namespace {
// CHECK-DAG: report: {{.*}}hidden({{.*}} calls=1 specialized=1
JIT(1) int hidden(int K) { return 11 * K; }
} // namespace
// CHECK-DAG: report: Widget::Widget({{.*}} calls=1 specialized=1
inline Widget::Widget(int K) : Factor(13 * K) {}
// CHECK-DAG: report: Widget::member({{.*}} calls=1 specialized=1
inline int Widget::member(int K) const { return Factor * K; }

int main() { EXPECT(caller(1) == 41); }
