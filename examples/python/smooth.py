"""Smooths a CuPy array with a kernel from a string, as it is and specialized on its radius."""

import cupy
import proteus

SOURCE = """
__global__ void smooth(const float *in, float *out, int count, int radius) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < radius || i >= count - radius)
    return;
  float sum = 0;
  for (int k = -radius; k <= radius; ++k)
    sum += in[i + k];
  out[i] = sum / (2 * radius + 1);
}"""

COUNT, RADIUS, LAUNCHES = 1 << 24, 5, 100
module = proteus.compile(SOURCE, "cpp", "cuda")
signal = cupy.sin(cupy.arange(COUNT, dtype=cupy.float32))
expected = sum(signal[k : COUNT - 2 * RADIUS + k] for k in range(2 * RADIUS + 1)) / (2 * RADIUS + 1)

for specialize in None, ["count", "radius"]:
    kernel = module.get_kernel("smooth", specialize=specialize)
    smoothed = cupy.zeros_like(signal)
    args = [signal, smoothed, COUNT, RADIUS]
    kernel.launch(COUNT // 256, 256, args)
    cupy.testing.assert_allclose(smoothed[RADIUS:-RADIUS], expected, atol=1e-5)

    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    start.record()
    for _ in range(LAUNCHES):
        kernel.launch(COUNT // 256, 256, args)
    end.record()
    end.synchronize()
    print(f"specialize={specialize}: {cupy.cuda.get_elapsed_time(start, end) / LAUNCHES:.3f} ms")
