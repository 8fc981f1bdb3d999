// Finds the CUDA toolkit from the environment.

#ifndef PROTEUS_TOOLKIT_TOOLKIT_H
#define PROTEUS_TOOLKIT_TOOLKIT_H

#include "support/Expected.h"

#include <string>

namespace proteus {

/// A path is empty where the toolkit lacks that part. With only
/// PROTEUS_CUDA_LIBDEVICE_PATH set, there is nothing but libdevice.
struct Toolkit {
  std::string Root;
  std::string RootVariable; ///< The variable that named Root.
  unsigned Major = 0, Minor = 0;
  std::string Libdevice;
  std::string LibraryDir;
  std::string IncludeDir;
  std::string Ptxas;
  std::string Nvcc;
  /// For dlopen: a path in the toolkit, else the name for the loader to find.
  std::string NvJitLink, Nvrtc, Nvvm;
};

/// Whether the environment names a root or a libdevice, usable or not.
bool isToolkitNamed();

/// \p RequiredMajor is that of the toolkit that Proteus was built with.
Expected<Toolkit> resolveToolkit(unsigned RequiredMajor);

} // namespace proteus

#endif
