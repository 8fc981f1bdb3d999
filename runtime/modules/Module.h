// A source module: compiled on first use, then searched by name.

#ifndef PROTEUS_MODULES_MODULE_H
#define PROTEUS_MODULES_MODULE_H

#include "program/ModuleRecord.h"
#include "proteus/JitModule.h"
#include "proteus/ObjectCode.h"

#include <mutex>
#include <optional>

namespace proteus {

TargetModelType parseTarget(const std::string &Name);

/// Such as "host module 1a2b3c4d", for the report and the cache's list.
std::string moduleName(TargetModelType Target, std::string_view Code);

/// The current device's. Without one nothing can be launched, but the source
/// can still be checked, so it gives a common one.
std::string moduleArch();

/// Host code, loaded while this lives.
class detail::HostCode {
public:
  explicit HostCode(const std::string &Name) : Record(Name) {}
  virtual ~HostCode() = default;

  /// Both give null if there is none.
  virtual void *findFunction(const std::string &Name) const = 0;
  virtual void *findKernel(const std::string &) const { return nullptr; }

  const ModuleRecord Record;
};

class detail::ModuleState {
public:
  ModuleState(TargetModelType Target, std::string Name)
      : Target(Target), Name(std::move(Name)) {}
  virtual ~ModuleState() = default;

  /// Does its work once. After a failure, the next call tries again.
  void compile();
  HostFunction function(const std::string &Symbol);
  Kernel kernel(const std::string &Symbol);

protected:
  /// Gives a cubin for the target CUDA, and otherwise what load() takes.
  virtual std::string build() const = 0;
  virtual std::shared_ptr<const HostCode>
  load(const std::string &Built) const = 0;

  const TargetModelType Target;
  const std::string Name;

private:
  std::mutex Mutex;
  std::shared_ptr<const HostCode> Host;
  std::optional<ObjectCode> Device;
};

} // namespace proteus

#endif
