// Threads that race to a first call share one compile, warm calls go on while
// others compile, and closures of one type keep their own values on any thread.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s

#include "Expect.h"

#include <proteus/JitInterface.h>
#include <pthread.h>

constexpr long Threads = 8, Calls = 500;
pthread_barrier_t Start;

// CHECK-DAG: report: sameValue({{.*}} calls=4000 specialized=4000 variants=1 compiled=1
[[clang::annotate("jit", 1)]] long sameValue(int K, long X) { return K * X; }

// CHECK-DAG: report: ownValue({{.*}} calls=4000 specialized=4000 variants=8 compiled=8
[[clang::annotate("jit", 1)]] long ownValue(long K, long X) { return K - X; }

// The table grows while it is read.
// CHECK-DAG: report: everyValue({{.*}} calls=4000 specialized=4000 variants=20 compiled=20
[[clang::annotate("jit", 1)]] long everyValue(long K) { return K * K; }

// CHECK-DAG: report: {{.*}}offsetBy({{.*}} calls=4000 specialized=4000 variants=8 compiled=8
static auto offsetBy(long K) {
  return proteus::register_lambda(
      [K = proteus::jit_variable(K)](long X) { return X + K; });
}

static void *work(void *Argument) {
  const long Id = reinterpret_cast<long>(Argument);
  const auto Closure = offsetBy(Id);
  pthread_barrier_wait(&Start);
  for (long I = 0; I < Calls; ++I) {
    EXPECT(sameValue(7, I) == 7 * I);
    EXPECT(ownValue(Id, I) == Id - I);
    const long K = (Id + I) % 20;
    EXPECT(everyValue(K) == K * K);
    EXPECT(Closure(I) == I + Id);
  }
  return nullptr;
}

int main() {
  pthread_barrier_init(&Start, nullptr, Threads);
  // The first call may come from a thread with little stack.
  pthread_attr_t Small;
  pthread_attr_init(&Small);
  pthread_attr_setstacksize(&Small, 128 << 10);
  pthread_t Workers[Threads];
  for (long Id = 0; Id < Threads; ++Id)
    EXPECT(pthread_create(Workers + Id, &Small, work,
                          reinterpret_cast<void *>(Id)) == 0);
  for (pthread_t Worker : Workers)
    pthread_join(Worker, nullptr);
}
