"""Compiles a C++ function from a string, and calls it on a NumPy array."""

import numpy
import proteus
from proteus import f64, i64, ptr

SOURCE = """
extern "C" double moment(const double *values, long count) {
  double sum = 0;
  for (long i = 0; i < count; ++i) {
    double power = 1;
    for (int k = 0; k < ORDER; ++k)
      power *= values[i];
    sum += power;
  }
  return sum / count;
}"""

values = numpy.arange(1.0, 5.0)
for order in 1, 2, 3:
    module = proteus.compile(SOURCE, "cpp", extra_args=[f"-DORDER={order}"])
    moment = module.get_function("moment", signature=f64(ptr, i64))
    print(f"moment {order}: {moment(values, values.size)}")
