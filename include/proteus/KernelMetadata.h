// The IR and the variables of an annotated kernel, for tools that record
// launches and replay them elsewhere.

#ifndef PROTEUS_KERNELMETADATA_H
#define PROTEUS_KERNELMETADATA_H

#include <proteus/Error.h>

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace proteus::runtime {

struct GlobalMetadata {
  /// What cudaMemcpyToSymbol takes. Null if the host does not know the
  /// variable.
  const void *HostAddr = nullptr;
  /// In the current context. Null if there is no GPU.
  const void *DevAddr = nullptr;
  std::uint64_t VarSize = 0;
};

/// By each variable's name in the bitcode.
using GlobalMetadataMap = std::unordered_map<std::string, GlobalMetadata>;

class KernelMetadata {
public:
  KernelMetadata(std::string Name, std::uint64_t StaticHash,
                 std::vector<char> Bitcode, GlobalMetadataMap Globals)
      : Name(std::move(Name)), StaticHash(StaticHash),
        Bitcode(std::move(Bitcode)), Globals(std::move(Globals)) {}

  /// The kernel's mangled name.
  const std::string &getName() const { return Name; }
  /// The same in every run, and different for other code.
  std::uint64_t getStaticHash() const { return StaticHash; }
  /// The kernel, not specialized, with its callees and its variables.
  const std::vector<char> &getBitcode() const { return Bitcode; }
  /// The variables that the kernel uses.
  const GlobalMetadataMap &getGlobals() const { return Globals; }

private:
  std::string Name;
  std::uint64_t StaticHash;
  std::vector<char> Bitcode;
  GlobalMetadataMap Globals;
};

/// \p Kernel is the address of a __global__ function. Gives nothing for one
/// without IR, and after a warning if the compiler or the toolkit fails.
PROTEUS_EXPORT std::optional<KernelMetadata>
captureKernelMetadata(const void *Kernel);

} // namespace proteus::runtime

#endif
