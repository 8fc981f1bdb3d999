// Containers, streams, smart pointers and coroutines inside variants.
//
// RUN: %cxx %opt -std=c++20 %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

#include <coroutine>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>

// CHECK: 2 groups
// CHECK-NEXT: 3 groups
// CHECK-DAG: report: group{{.*}} calls=2 specialized=2 variants=2
[[clang::annotate("jit", 1)]] std::map<std::string, std::vector<int>>
group(int Modulus, const std::vector<int> &Values) {
  std::map<std::string, std::vector<int>> Groups;
  for (int Value : Values)
    Groups["remainder number " + std::to_string(Value % Modulus)].push_back(
        Value);
  std::cout << Groups.size() << " groups\n";
  return Groups;
}

// The result outlives the call, and runs code that the variant named.
// CHECK-DAG: report: counter({{.*}} calls=1 specialized=1
[[clang::annotate("jit", 1)]] std::function<int()> counter(int Step) {
  return [Step, Total = std::make_shared<int>()] { return *Total += Step; };
}

// NOLINTBEGIN(readability-identifier-naming)
struct Sequence {
  struct promise_type {
    int Value;
    Sequence get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int Next) {
      Value = Next;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { abort(); }
  };
  std::coroutine_handle<promise_type> Handle;
};
// NOLINTEND(readability-identifier-naming)

static int sum(Sequence S) {
  int Sum = 0;
  for (S.Handle.resume(); !S.Handle.done(); S.Handle.resume())
    Sum += S.Handle.promise().Value;
  S.Handle.destroy();
  return Sum;
}

static Sequence upTo(int N) {
  for (int I = 1; I <= N; ++I)
    co_yield I;
}

// CHECK-DAG: report: usesCoroutine({{.*}} calls=1 specialized=1
[[clang::annotate("jit", 1)]] int usesCoroutine(int N) { return sum(upTo(N)); }

[[clang::annotate("jit", 1)]] Sequence isCoroutine(int Step, int N) {
  for (int I = 1; I <= N; ++I)
    co_yield Step *I;
}

int main() {
  const std::vector<int> Values = {1, 2, 3, 4, 6};
  EXPECT(group(2, Values).at("remainder number 0").size() == 3);
  EXPECT(group(3, Values).at("remainder number 1").back() == 4);

  const auto Next = counter(4);
  EXPECT(Next() == 4 && Next() == 8);

  EXPECT(usesCoroutine(4) == 10);
  EXPECT(sum(isCoroutine(2, 3)) == 12 && sum(isCoroutine(3, 3)) == 18);
}
