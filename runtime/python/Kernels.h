// A kernel as Python sees it: proteus.Kernel.

#ifndef PROTEUS_PYTHON_KERNELS_H
#define PROTEUS_PYTHON_KERNELS_H

#include "modules/Untyped.h"
#include "python/Arguments.h"

namespace proteus::python {

/// The GIL guards its members.
class PythonKernel {
public:
  /// Loading waits for the first use, so that arguments can be checked, and a
  /// process can fork, before there is a CUDA context.
  PythonKernel(Prototype Callee, std::function<Kernel()> Load)
      : Callee(std::move(Callee)), Load(std::move(Load)) {}

  /// Fills in the stream and the arguments of \p Wanted.
  void launch(KernelLaunch Wanted, nb::handle Values, nb::handle Stream);
  const Kernel &loaded();

  Prototype Callee;

private:
  void check(int Result) const;

  std::function<Kernel()> Load;
  std::optional<Kernel> Loaded;
};

} // namespace proteus::python

#endif
