// Calls a host function whose type is known only at run time: proteus.Function.

#ifndef PROTEUS_PYTHON_HOSTCALL_H
#define PROTEUS_PYTHON_HOSTCALL_H

#include "proteus/JitModule.h"
#include "python/Arguments.h"

namespace proteus::python {

class PythonFunction {
public:
  PythonFunction(Prototype Callee, ValueType Result, detail::HostFunction Code);

  /// The function runs without the GIL. What it throws becomes an Error.
  nb::object call(const nb::args &Values);
  uintptr_t address() const {
    return reinterpret_cast<uintptr_t>(Code.address());
  }

  Prototype Callee;

private:
  ValueType Result;
  detail::HostFunction Code;
  bool IsVariable; ///< It has an address, but a call would crash.
};

} // namespace proteus::python

#endif
