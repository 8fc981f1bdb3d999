#include "modules/Module.h"

#include "program/Device.h"
#include "program/LoadedKernel.h"
#include "program/Throw.h"
#include "support/Digest.h"

namespace proteus {

TargetModelType parseTarget(const std::string &Name) {
  if (Name == "host" || Name == "native")
    return TargetModelType::HOST;
  if (Name == "cuda")
    return TargetModelType::CUDA;
  if (Name == "host_cuda")
    return TargetModelType::HOST_CUDA;
  throwInvalid("'" + Name +
               "' is no target; use host, native, cuda or host_cuda");
}

std::string moduleName(TargetModelType Target, std::string_view Code) {
  std::string Suffix = " module " + toHex(sha256(Code)).substr(0, 8);
  if (Target == TargetModelType::HOST_CUDA)
    return "host_cuda" + Suffix;
  return (Target == TargetModelType::HOST ? "host" : "cuda") + Suffix;
}

std::string moduleArch() {
  Expected<std::string> Current = device::currentArch();
  return Current ? *Current : "sm_90";
}

void *detail::HostFunction::enter() const {
  Owner->Record.countCall();
  return Address;
}

void detail::ModuleState::compile() {
  std::scoped_lock Lock(Mutex);
  if (Host || Device)
    return;
  if (Target == TargetModelType::CUDA)
    Device.emplace(ObjectKind::Cubin, build(), Name);
  else
    Host = load(build());
}

detail::HostFunction detail::ModuleState::function(const std::string &Symbol) {
  if (Target == TargetModelType::CUDA)
    throwInvalid(Name + " has kernels and no host function; use getKernel");
  compile();
  void *Address = Host->findFunction(Symbol);
  if (!Address)
    throwInvalid(Name + " has no function '" + Symbol +
                 "'; unless a function is extern \"C\", its name is mangled");
  return {Host, Address};
}

Kernel detail::ModuleState::kernel(const std::string &Symbol) {
  if (Target == TargetModelType::HOST)
    throwInvalid(Name + " has host functions and no kernel; use getFunction");
  compile();
  if (Device)
    return Device->getKernel(Symbol);
  orThrow(device::ensureContext());
  return makeKernel(Host, Host->findKernel(Symbol), Symbol, Name);
}

detail::HostFunction JitModule::findFunction(const std::string &Name) const {
  return State->function(Name);
}

Kernel JitModule::findKernel(const std::string &Name) const {
  return State->kernel(Name);
}

} // namespace proteus
