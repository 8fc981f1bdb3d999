// Other tools' annotations are left alone: the object is the same with and
// without the plugin, and needs no runtime.
//
// RUN: %cxx -O2 -c %s -o with.o
// RUN: %plain_cxx -O2 -c %s -o without.o
// RUN: cmp with.o without.o

[[clang::annotate("jitter")]] int Level = 2;

struct Record {
  [[clang::annotate("serialize")]] int Field;
};

[[clang::annotate("profile", "jit", 7)]] int weigh(const Record &R) {
  return R.Field * Level;
}
