// The one object that owns the parts of the runtime.

#ifndef PROTEUS_RUNTIME_H
#define PROTEUS_RUNTIME_H

#include "cache/DiskCache.h"
#include "cuda/Toolkit.h"
#include "support/Log.h"
#include "support/Options.h"

namespace proteus {

class Runtime {
public:
  /// Made on first use and never destroyed, since calls may come during exit.
  static Runtime &get();

  const Options &options() const;
  Log &log();
  DiskCache &cache();
  /// Resolved on first use.
  const Expected<Toolkit> &toolkit();
};

} // namespace proteus

#endif
