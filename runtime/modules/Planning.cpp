#include "modules/Planning.h"

#include "driver/Driver.h"
#include "program/Device.h"
#include "program/LaunchAttributes.h"
#include "proteus/ABI.h"

namespace proteus {
namespace {

/// It registers like a file of the program, with its own address as the stub.
class ModulePlanner final : public KernelPlanner {
public:
  ModulePlanner(std::shared_ptr<const void> Owner, void *Handle,
                std::vector<std::string> Encoded)
      : Owner(std::move(Owner)), Handle(static_cast<CUkernel>(Handle)),
        Payloads(std::move(Encoded)) {
    for (const std::string &Bytes : Payloads)
      Entries.push_back({this, Bytes.data(), Bytes.size()});
    File = {abi::Version,   static_cast<uint32_t>(Entries.size()),
            Entries.data(), nullptr,
            nullptr,        getFunction};
    __proteus_register_kernels(&File);
  }

  bool launch(const KernelLaunch &Wanted) override {
    LaunchAttributes Attributes(Wanted);
    struct {
      LaunchDims Grid, Block;
      size_t SharedBytes;
      void *Stream;
      CUlaunchAttribute *Attributes;
      size_t Count;
    } Config{Wanted.Grid,
             Wanted.Block,
             Wanted.SharedBytes,
             Wanted.Stream,
             Attributes.list().data(),
             Attributes.list().size()};
    return __proteus_launch_config(&Config, this, Wanted.Args, 0) != 0;
  }

  void noteAttributeChange() override { __proteus_attribute_set(this); }

private:
  static int getFunction(void **Function, const void *Stub) {
    if (!device::ensureContext())
      return CUDA_ERROR_INVALID_CONTEXT;
    return Driver::get()->cuKernelGetFunction(
        reinterpret_cast<CUfunction *>(Function),
        static_cast<const ModulePlanner *>(Stub)->Handle);
  }

  std::shared_ptr<const void> Owner;
  CUkernel Handle;
  std::vector<std::string> Payloads;
  std::vector<abi::Kernel> Entries;
  abi::KernelFile File{};
};

} // namespace

KernelPlanner *makePlanner(std::shared_ptr<const void> Owner, void *Handle,
                           std::vector<std::string> Payloads) {
  return new ModulePlanner(std::move(Owner), Handle, std::move(Payloads));
}

} // namespace proteus
