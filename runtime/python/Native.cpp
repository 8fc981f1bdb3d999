// The entry point of the extension module.

#include "proteus/Error.h"
#include "python/Bindings.h"

using namespace proteus::python;

// NOLINTNEXTLINE(performance-unnecessary-value-param, modernize-avoid-c-arrays)
NB_MODULE(_native, Native) {
  // Notebooks and daemon threads keep objects past the end of the interpreter.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(
      [](const std::exception_ptr &Thrown, void *) {
        try {
          std::rethrow_exception(Thrown);
        } catch (const proteus::Error &Refused) {
          setError("from_runtime", static_cast<int>(Refused.kind()),
                   toText(Refused.what()), toText(Refused.log()));
        }
      });
  Native.attr("version") = PROTEUS_VERSION;
  Native.attr("has_cuda") = PROTEUS_CUDA_MAJOR != 0;
  bindKernels(Native);
  bindModules(Native);
  bindPrograms(Native);
}
