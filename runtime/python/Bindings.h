// The parts of the extension module proteus._native, and what they share.

#ifndef PROTEUS_PYTHON_BINDINGS_H
#define PROTEUS_PYTHON_BINDINGS_H

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <string_view>
#include <unistd.h>

namespace proteus::python {

namespace nb = nanobind;

void bindKernels(nb::module_ &Native);
void bindModules(nb::module_ &Native);
void bindPrograms(nb::module_ &Native);

inline std::string toString(const nb::bytes &Bytes) {
  return {Bytes.c_str(), Bytes.size()};
}

inline nb::bytes toBytes(std::string_view Bytes) {
  return nb::bytes(Bytes.data(), Bytes.size());
}

/// Compilers quote source, which need not be UTF-8.
inline nb::object toText(std::string_view Bytes) {
  return toBytes(Bytes).attr("decode")("utf-8", "replace");
}

/// Sets the exception that proteus._errors makes with \p Maker.
template <typename... ArgTs>
void setError(const char *Maker, const ArgTs &...Args) {
  nb::object Raised =
      nb::module_::import_("proteus._errors").attr(Maker)(Args...);
  PyErr_SetObject(Raised.type().ptr(), Raised.ptr());
}

/// Releases the GIL while it lives.
class ReleasedGil {
public:
  ReleasedGil() : State(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil &) = delete;
  ReleasedGil &operator=(const ReleasedGil &) = delete;
  ~ReleasedGil() {
    // At its end, Python unwinds a daemon thread that asks for the GIL. Out of
    // a destructor that would abort, so the thread waits for the exit instead.
    try {
      PyEval_RestoreThread(State);
    } catch (...) {
      while (true)
        pause();
    }
  }

private:
  PyThreadState *State;
};

/// Calls \p Work, which may wait for a lock or a file, without the GIL.
auto withoutGil(const auto &Work) {
  ReleasedGil Released;
  return Work();
}

} // namespace proteus::python

#endif
