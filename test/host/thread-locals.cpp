// A variant sees the thread-locals of the thread that calls it.
//
// RUN: %cxx %opt %s %link -o program
// RUN: %run ./program | FileCheck %s
// RUN: %cxx %opt -fPIC -shared %s %link -o libwhole.so
// RUN: %plain_cxx -L. -lwhole -Wl,-rpath,$PWD -o from-library
// RUN: %run ./from-library | FileCheck %s

#include "Expect.h"

#include <errno.h>
#include <pthread.h>

thread_local int Plain = 1;
static __thread long Table[4];

int Born, Died;
struct Session {
  int Id = ++Born;
  ~Session() { ++Died; }
};
thread_local Session Current;

// CHECK-DAG: report: add({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 1)]] int *add(int Amount) {
  static thread_local int Calls;
  Table[2] = ++Calls;
  Plain += Amount;
  return &Plain;
}

// CHECK-DAG: report: sessionId({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 1)]] int sessionId(int Base) {
  return Base + Current.Id;
}

// Neither a compile nor a warm call may disturb errno.
// CHECK-DAG: report: swapErrno({{.*}} calls=3 specialized=3 variants=1
[[clang::annotate("jit", 1)]] int swapErrno(int New) {
  const int Old = errno;
  errno = New;
  return Old;
}

static void *inThread(void *) {
  EXPECT(add(5) == &Plain && Plain == 6 && Table[2] == 1);
  EXPECT(sessionId(10) == 12 && Current.Id == 2);
  errno = EPIPE;
  EXPECT(swapErrno(EDOM) == EPIPE && errno == EDOM);
  return nullptr;
}

int main() {
  Plain = 100;
  EXPECT(add(5) == &Plain && Plain == 105);
  EXPECT(sessionId(10) == 11);
  errno = ERANGE;
  EXPECT(swapErrno(EDOM) == ERANGE && errno == EDOM);

  pthread_t Thread;
  pthread_create(&Thread, nullptr, inThread, nullptr);
  pthread_join(Thread, nullptr);

  EXPECT(*add(5) == 110 && Table[2] == 2);
  EXPECT(sessionId(10) == 11 && Born == 2 && Died == 1);
  errno = 0;
  EXPECT(swapErrno(EDOM) == 0);
}
