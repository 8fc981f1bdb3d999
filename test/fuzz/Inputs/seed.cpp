// Has code, data, constructors, unwind tables and each kind of relocation.

int outside(int Value);
extern int Shared;

struct Guard {
  ~Guard() { outside(0); }
};

static int Start = outside(1);
int (*Indirect)(int) = outside;
int Zeros[16];

extern "C" int entry(int Index) {
  const Guard G;
  return Indirect(Zeros[Index] + Shared + Start + "text"[Index]);
}
