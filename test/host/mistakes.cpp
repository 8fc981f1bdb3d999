// A mistake in an annotation is a diagnostic at its line, and never a crash.
//
// RUN: not %cxx -ferror-limit=0 -c %s 2>&1 | FileCheck %s --implicit-check-not='Stack dump'

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error:
[[clang::annotate("jit", 0)]] int zero(int N) { return N; }

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error:
[[clang::annotate("jit", 2)]] int pastTheEnd(int N) { return N; }

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error:
[[clang::annotate("jit", -1)]] int negative(int N) { return N; }

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error:
[[clang::annotate("jit", (1L << 32) + 1)]] int wraps(int N) { return N; }

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}Cuont
[[clang::annotate("jit", "Cuont")]] int misspelt(int Count) { return Count; }

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error:
[[clang::annotate("jit", "")]] int emptyName(int) { return 0; }

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error:
[[clang::annotate("jit", 1.5)]] int fraction(int N) { return N; }

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error:
[[clang::annotate("jit", nullptr)]] int null(int N) { return N; }

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error:
[[clang::annotate("jit", R"({"arg":)")]] int brokenJson(int N) { return N; }

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error:
[[clang::annotate("jit", R"({"arg":3})")]] int jsonRange(int N) { return N; }

struct Owner {
  Owner(const Owner &);
  int Value;
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error:
  [[clang::annotate("jit", 3)]] int member(int N) { return N; }
};
int use(Owner &O) { return O.member(1); }

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}}not trivially copyable
[[clang::annotate("jit", 1)]] int notTrivial(Owner O) { return O.Value; }

struct Opaque;
// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: warning:
[[clang::annotate("jit", 1)]] int incomplete(const Opaque &) { return 0; }

// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{[0-9]+}}: error:
template <int I> [[clang::annotate("jit", I)]] int instance(int N) { return N; }
template int instance<4>(int);

// An annotation on anything but a function is harmless.
[[clang::annotate("jit", 1)]] int NotAFunction;
