// The annotated kernels of all loaded files. It is filled before main, and so
// reads no option and touches nothing of CUDA's.

#ifndef PROTEUS_LAUNCH_REGISTRY_H
#define PROTEUS_LAUNCH_REGISTRY_H

#include "compile/Services.h"
#include "launch/Kernel.h"

namespace proteus {

void registerKernels(const abi::KernelFile &File);
/// Does nothing unless \p File was registered.
void releaseKernels(const void *File);

/// Null for any other kernel. Takes no lock.
Kernel *findKernel(const void *Stub, ServiceSource GetServices);

/// The stubs of all kernels, by their mangled names on the device.
std::multimap<std::string, const void *, std::less<>> stubsByName();

} // namespace proteus

#endif
