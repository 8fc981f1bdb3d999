// Lanes of one warp that rely on each other's order keep it.
//
// REQUIRES: cuda
// RUN: %cuda -O2 -c %s -o object.o
// DEFINE: %{variant} = %compiler --variant object.o --arch sm_90 --pointers apart --grid 8 --function
// DEFINE: %{summary} = --emit summary | grep independent:

#define JIT(...) __global__ __attribute__((annotate("jit", ##__VA_ARGS__)))
#define X (blockIdx.x * blockDim.x + threadIdx.x)

// RUN: %{variant} own --block 8,4 %{summary} | grep threads
JIT() void own(const int *In, int *Out, int *Flag) {
  Out[threadIdx.y * 64 + X] += In[X + 1];
  if (In[X] < 0)
    *Flag = 1;
}

// RUN: %{variant} storeAfterStore --block 64 %{summary} | grep -v threads
JIT() void storeAfterStore(int *Out) {
  Out[X] = 0;
  if (X % 32 == 0)
    Out[X + 5] = 1;
}

// RUN: %{variant} atomicAfterStore --block 64 %{summary} | grep warps
JIT() void atomicAfterStore(int *Out) {
  Out[X] = 0;
  atomicAdd(&Out[X ^ 1], 1);
}

// The order of the lanes decides how this sum is rounded.
// RUN: %{variant} floatSum --block 64 %{summary} | grep warps
JIT() void floatSum(const float *In, float *Out) {
  atomicAdd(&Out[X / 32], In[X]);
}

// Rows are neighbours only if a warp spans them.
// RUN: %{variant} rows --block 8,4 %{summary} | grep -v threads
// RUN: %{variant} rows --block 32,4 %{summary} | grep threads
JIT() void rows(int *History) {
  int *Cell = History + threadIdx.y * 4096 + X;
  Cell[4096] = Cell[0];
}

// One lane's next iteration is its neighbour's first, unless N is small.
// RUN: %{variant} window --block 64 --set N=400 %{summary} | grep warps
// RUN: %{variant} window --block 64 --set N=100 %{summary} | grep threads
JIT(1) void window(int N, int *Out) {
#pragma nounroll
  for (int K = 0; K < N; ++K)
    Out[X * 100 + K] = K;
}

// Rows and columns of one index name each element once, unless rows overlap.
// RUN: %{variant} pitched --block 64 --set Width=20 --set Pitch=24 %{summary} | grep threads
// RUN: %{variant} pitched --block 64 --set Width=16 --set Pitch=16 %{summary} | grep threads
// RUN: %{variant} pitched --block 64 --set Width=16 --set Pitch=17 %{summary} | grep threads
// RUN: %{variant} pitched --block 64 --set Width=20 --set Pitch=19 %{summary} | grep warps
// RUN: %{variant} pitched --block 64 --set Width=16 --set Pitch=15 %{summary} | grep warps
JIT(1, 2) void pitched(unsigned Width, unsigned Pitch, int *Out) {
  Out[X / Width * Pitch + X % Width] = X;
}

// Whole warps may still share threads, if all their lanes go the same way.
// RUN: %{variant} guarded --block 64 --geometry 64/2 2>&1 >/dev/null \
// RUN:   | grep 'it has memory that two lanes of a warp may touch'
// RUN: %{variant} guarded --block 64 --geometry 64/2s --emit ptx | grep vote.sync.all
JIT() void guarded(unsigned N, int *Out) {
  if (X < N)
    Out[X / 32] = X;
}

// A sum without barriers keeps every load and store once it is unrolled.
// RUN: %{variant} reduce --block 32 --set N=32 --emit ptx | grep -c st.volatile.shared \
// RUN:   | grep -x '[5-6]'
JIT(1) void reduce(int N, int *Out) {
  __shared__ int Sums[64];
  Sums[threadIdx.x] = Out[X];
  for (int Half = N / 2; Half != 0; Half /= 2)
    Sums[threadIdx.x] += Sums[threadIdx.x + Half];
  Out[X] = Sums[0];
}

// So does one in which each warp has a row.
// RUN: %{variant} reduceRows --block 128 --set N=32 --emit ptx > rows.ptx
// RUN: grep -c st.shared rows.ptx | grep -x '[5-6]' && grep __proteus_zero_ rows.ptx
JIT(1) void reduceRows(int N, int *Out) {
  __shared__ int Rows[4][64];
  int *Own = &Rows[threadIdx.x / 32][threadIdx.x % 32];
  *Own = Out[X];
  for (int Half = N / 2; Half != 0; Half /= 2)
    *Own += Own[Half];
  Out[X] = *Own;
}

// A neighbour's element is loaded again after all lanes have stored.
// RUN: %{variant} reload --block 32 --set N=1 --emit ptx | grep ld.volatile | count 2
JIT(1) void reload(int N, int *Data, int *Out) {
  int *Own = Data + X, Before = Own[N];
  *Own = 7;
  Out[X] = Before + Own[N];
}

// A lane's last store overwrites its neighbour's first.
// RUN: %{variant} overwrite --block 32 --set N=1 --emit ptx | grep st.volatile | count 2
JIT(1) void overwrite(int N, int *Out) {
  Out[X + N] = 1;
  Out[X] = 2;
}

// Where an index comes from memory, one lane's neighbour may be another's own
// element. The load stays behind the store, at an address that ptxas cannot
// tell.
// RUN: %{variant} scattered --block 32 --set N=1 --emit ptx | FileCheck %s --check-prefix=AGAIN
// AGAIN: __proteus_zero_
// AGAIN: st.global
// AGAIN: ld.global
// AGAIN: st.global
JIT(1) void scattered(int N, const unsigned char *Index, int *Data, int *Out) {
  int *Own = Data + Index[X], Before = Own[N];
  *Own = 7;
  Out[X] = Before + Own[N];
}

// LLVM knows that T and T ^ 1 differ, though they are no fixed distance apart.
// RUN: %{variant} partner --block 32 --set N=1 --emit ptx | FileCheck %s --check-prefix=AGAIN
JIT(1) void partner(int N, int *Data, int *Out) {
  int Before = Data[threadIdx.x ^ N];
  Data[threadIdx.x] = 7;
  Out[X] = Before + Data[threadIdx.x ^ N];
}

// Lanes may have one address, and only one's store is then left.
// RUN: %{variant} claim --block 32 --emit ptx | FileCheck %s --check-prefix=AGAIN
JIT() void claim(const unsigned char *Index, int *Owner, int *Out) {
  int *Own = Owner + Index[X];
  *Own = X;
  Out[X] = 0;
  Out[X] = *Own == X;
}

// An index of a byte cannot reach the next plane.
// RUN: %{variant} planes --block 32 --set N=256 --emit ptx | not grep -E 'volatile|__proteus_zero'
JIT(1) void planes(int N, const unsigned char *Index, int *Data, int *Out) {
  int *Own = Data + Index[X], Before = Own[N];
  *Own = 7;
  Out[X] = Before + Own[N];
}

// Records of a thread's own need no order.
// RUN: %{variant} records --block 64 --emit ptx | not grep volatile
JIT() void records(const int *Index, float *Points) {
  float *Own = Points + 3L * Index[X];
  for (int Axis = 0; Axis < 3; ++Axis)
    Own[Axis] += Own[(Axis + 1) % 3];
}

// The original's stores are plainly apart for one thread, so ptxas has put them
// in any order.
// RUN: not %{variant} strided --block 32 --set N=2 2>&1 | grep 'an order that ptxas chose'
// RUN: %{variant} strided --block 32 --set N=4 --emit ptx | grep st.global.v4
JIT(1) void strided(int N, int *Out) {
  int *Own = Out + X * N;
  for (int K = 0; K < 4; ++K)
    Own[K] = K;
}

// Nor do rows of a width that is not known.
// RUN: %{variant} openRows --block 64 --emit ptx | not grep volatile
JIT() void openRows(int Width, float *Rows) {
  for (int K = 0; K < Width; ++K)
    Rows[X * Width + K] += 1;
}

// Clang's calls for threadIdx do not hide that each lane has its own element.
// RUN: %{variant} repeated --block 128 --set Count=1024 --emit ptx | FileCheck %s \
// RUN:   --check-prefix=REPEATED --implicit-check-not=__proteus_zero_
// REPEATED: .entry
JIT(1) void repeated(long Count, int *Out) {
  for (long I = X; I < Count; I += (long)gridDim.x * blockDim.x)
    for (int Step = 0; Step < 50; ++Step)
      Out[I] = Out[I] * 3 + Step;
}
