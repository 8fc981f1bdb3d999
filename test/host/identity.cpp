// Functions, constant tables, vtables and type information have the same
// address inside a variant as outside.
//
// RUN: %cxx %opt -fvisibility=hidden %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

#include <typeinfo>

using Callback = int (*)(int);
int exported(int X) { return X + 1; }
static int fileLocal(int X) { return X + 2; }
inline int inlined(int X) { return X + 3; }
extern "C" int aliased(int X) { return X + 4; }
int alias(int) __attribute__((alias("aliased")));

// CHECK-DAG: report: callback({{.*}} calls=5 specialized=5 variants=5
[[clang::annotate("jit", 1)]] Callback callback(int Which) {
  static constexpr Callback Table[] = {exported, fileLocal, inlined, alias,
                                       abs};
  return Table[Which];
}

// CHECK-DAG: report: isFileLocal({{.*}} calls=2 specialized=2
[[clang::annotate("jit")]] bool isFileLocal(Callback C) {
  return C == fileLocal && fileLocal(1) == 3;
}

// CHECK-DAG: report: itself({{.*}} calls=1 specialized=1
[[clang::annotate("jit", 1)]] void *itself(bool Wanted) {
  return Wanted ? reinterpret_cast<void *>(itself) : nullptr;
}

static const int Primes[] = {2, 3, 5, 7};
static const char *const Greeting = "hello";

// CHECK-DAG: report: prime({{.*}} calls=1 specialized=1
[[clang::annotate("jit", 1)]] const int *prime(int Index) {
  return &Primes[Index];
}

// CHECK-DAG: report: rank({{.*}} calls=1 specialized=1
[[clang::annotate("jit")]] long rank(const int *Prime) {
  return Prime - Primes;
}

// CHECK-DAG: report: greeting({{.*}} calls=1 specialized=1
[[clang::annotate("jit", 1)]] const char *greeting(int Skip) {
  return Greeting + Skip;
}

// These types have no name outside the file, so only addresses tell them apart.
namespace {
struct Animal {
  virtual ~Animal() = default;
  virtual int legs() const { return 0; }
};
struct Bird : Animal {
  int legs() const override { return 2; }
};
struct Spider final : Animal {
  int legs() const override { return 8; }
};

// CHECK-DAG: report: {{.*}}hatch({{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1)]] Animal *hatch(bool Flying) {
  if (Flying)
    return new Bird;
  return new Spider;
}

// A cast to a final class compares vtable addresses.
// CHECK-DAG: report: {{.*}}classify({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 1)]] int classify(int Unit, const Animal &A) {
  return Unit * (dynamic_cast<const Bird *>(&A) != nullptr) +
         2 * Unit * (dynamic_cast<const Spider *>(&A) != nullptr) +
         4 * Unit * (typeid(A) == typeid(Animal)) + A.legs();
}
} // namespace

int main() {
  EXPECT(callback(0) == exported && callback(1) == fileLocal);
  EXPECT(callback(2) == inlined && callback(3)(1) == 5);
  EXPECT(callback(4) == static_cast<Callback>(abs));
  EXPECT(isFileLocal(fileLocal) && !isFileLocal(exported));
  EXPECT(itself(true) == reinterpret_cast<void *>(itself));

  EXPECT(prime(2) == Primes + 2 && rank(Primes + 3) == 3);
  EXPECT(greeting(1) == Greeting + 1);

  Animal *Flying = hatch(true), *Crawling = hatch(false);
  EXPECT(typeid(*Flying) == typeid(Bird) && dynamic_cast<Spider *>(Crawling));
  delete Flying;
  delete Crawling;
  EXPECT(classify(10, Bird()) == 12 && classify(10, Spider()) == 28);
  EXPECT(classify(10, Animal()) == 40);
}
