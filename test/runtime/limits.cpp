// Values without end, and arrays of any size, cost neither time nor memory.
//
// RUN: %cxx -O2 %s %link -o program
// RUN: PROTEUS_MAX_VARIANTS=3 %run ./program 2>&1 | FileCheck %s --implicit-check-not=proteus:
// CHECK: proteus: warning: triple(int) has reached its limit of 3 variants
// CHECK: report: last({{.*}} calls=2 specialized=1 variants=1
// CHECK: fallback: last({{.*}} array too large: calls=1
// CHECK: report: triple(int): calls=20001 specialized=4 variants=3 compiled=3
// CHECK: fallback: triple(int): variant limit reached: calls=19997

#include "Expect.h"

#include <malloc.h>
#include <proteus/JitInterface.h>
#include <vector>

__attribute__((annotate("jit", 1))) int triple(int K) { return 3 * K; }

char last(const char *Bytes, size_t Size) {
  proteus::jit_array(Bytes, Size);
  return Bytes[Size - 1];
}

int main() {
  size_t Early = 0;
  for (int K = 0; K != 20000; ++K) {
    EXPECT(triple(K) == 3 * K);
    if (K == 10)
      Early = mallinfo2().uordblks;
  }
  EXPECT(mallinfo2().uordblks == Early);
  EXPECT(triple(1) == 3);

  std::vector<char> Bytes((64 << 10) + 1, 7);
  EXPECT(last(Bytes.data(), Bytes.size() - 1) == 7);
  EXPECT(last(Bytes.data(), Bytes.size()) == 7);
}
