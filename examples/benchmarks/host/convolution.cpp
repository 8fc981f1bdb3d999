// A 2-D convolution whose radius is known only at run time.

#include "Measure.h"

__attribute__((noinline, annotate("jit", "Radius", "Width"))) void
convolve(int Radius, int Width, int Height, const float *Weights,
         const float *In, float *Out) {
  const int Side = 2 * Radius + 1;
  for (int Y = Radius; Y < Height - Radius; ++Y)
    for (int X = Radius; X < Width - Radius; ++X) {
      float Sum = 0;
      for (int Dy = 0; Dy < Side; ++Dy)
        for (int Dx = 0; Dx < Side; ++Dx)
          Sum += Weights[Dy * Side + Dx] *
                 In[(Y + Dy - Radius) * Width + X + Dx - Radius];
      Out[Y * Width + X] = Sum;
    }
}

int main() {
  const int Radius = fromInput(2), Size = fromInput(512);
  const auto Weights = sampleData<float>((2 * Radius + 1) * (2 * Radius + 1));
  const auto In = sampleData<float>(Size * Size);
  std::vector<float> Out(In.size());
  measureKernel(Out, [&] {
    convolve(Radius, Size, Size, Weights.data(), In.data(), Out.data());
  });
}
