// Member functions of every kind. In those that have one, `this` is
// parameter 1.
//
// RUN: %cxx %opt -std=c++23 %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

struct Account {
  long Balance;

  // CHECK-DAG: report: Account::deposit({{.*}} calls=3 specialized=3 variants=1
  [[clang::annotate("jit", 2)]] Account &deposit(long Amount) {
    Balance += Amount;
    return *this;
  }

  // Selecting `this` fixes the address; the members may still change.
  // CHECK-DAG: report: Account::after({{.*}} calls=3 specialized=3 variants=2
  [[clang::annotate("jit", 1)]] long after(long Fee) const {
    return Balance - Fee;
  }

  // CHECK-DAG: report: Account::opened({{.*}} calls=2 specialized=2 variants=1
  [[clang::annotate("jit", 1)]] static Account opened(long Bonus, long Paid) {
    return {Bonus + Paid};
  }

  // CHECK-DAG: report: Account::operator*({{.*}} calls=2 specialized=2 variants=1
  [[clang::annotate("jit", "Factor")]] long operator*(int Factor) const {
    return Balance * Factor;
  }

  // CHECK-DAG: report: Account::share({{.*}} calls=2 specialized=2 variants=1
  [[clang::annotate("jit", "Ways")]] long share(this Account Self, int Ways) {
    return Self.Balance / Ways;
  }
};

struct Named {
  const char *Name = "shape";
  virtual ~Named() = default;
};

struct Shape {
  virtual ~Shape() = default;
  virtual int scaled(int By) const = 0;
};

int Destroyed;

// Shape is the second base, so its calls come through a thunk.
struct Square : Named, Shape {
  int Side;

  // CHECK-DAG: report: Square::Square({{.*}} calls=2 specialized=2 variants=2
  [[clang::annotate("jit", 2)]] explicit Square(int Side) : Side(Side) {}

  // CHECK-DAG: report: Square::~Square({{.*}} specialized={{[1-9]}}
  [[clang::annotate("jit")]] ~Square() override { Destroyed += Side; }

  // CHECK-DAG: report: Square::scaled({{.*}} calls=2 specialized=2 variants=1
  [[clang::annotate("jit", 2)]] int scaled(int By) const override {
    return Side * By;
  }
};

struct Root {
  int Depth = 1;
};

// With a virtual base, one constructor is two functions, and one of them has a
// hidden parameter after `this`.
struct Branch : virtual Root {
  int Length;
  // CHECK-DAG: report: Branch::Branch({{.*}} specialized={{[1-9]}}
  [[clang::annotate("jit", 2)]] Branch(int Unit, int Count)
      : Length(Unit * Count + Depth) {}
};

struct Leaf : Branch {
  explicit Leaf(int Count) : Branch(10, Count) {}
};

template <typename T> struct Gain {
  T Factor;
  // CHECK-DAG: report: Gain<double>::power({{.*}} calls=1 specialized=1
  // CHECK-DAG: report: Gain<int>::power({{.*}} calls=1 specialized=1
  [[clang::annotate("jit", 2)]] T power(int N) const;
};

template <typename T> T Gain<T>::power(int N) const {
  T Result = 1;
  while (N--)
    Result *= Factor;
  return Result;
}

int main() {
  Account A = Account::opened(5, 10), B = Account::opened(5, 95);
  EXPECT(A.after(1) == 14 && B.after(1) == 99);
  EXPECT(&A.deposit(20).deposit(20) == &A && B.deposit(20).Balance == 120);
  EXPECT(A.after(2) == 53);
  EXPECT(A * 2 == 110 && B * 2 == 240);
  EXPECT(A.share(5) == 11 && B.share(5) == 24);

  for (int Side = 3; Side <= 4; ++Side) {
    Shape *volatile S = new Square(Side);
    EXPECT(S->scaled(5) == 5 * Side);
    delete S;
  }
  EXPECT(Destroyed == 7);

  EXPECT(Branch(20, 2).Length == 41);
  EXPECT(Leaf(3).Length == 31 && Leaf(4).Length == 41);

  EXPECT(Gain<double>{0.5}.power(3) == 0.125 && Gain<int>{3}.power(3) == 27);
}
