// PROTEUS_AUTO for one kernel: joins what its launches show with what its IR
// shows.

#ifndef PROTEUS_LAUNCH_AUTOSELECTOR_H
#define PROTEUS_LAUNCH_AUTOSELECTOR_H

#include "launch/Variant.h"
#include "policy/Record.h"
#include "policy/Watcher.h"

namespace proteus {

class AutoSelector {
public:
  /// \p Kernel and \p Encoded outlive this.
  AutoSelector(Services &Shared, FunctionRecord &Record, const Payload &Kernel,
               const std::vector<std::string> &Encoded);

  struct Decision {
    uint64_t Fixed = 0;    ///< A bit for each of the kernel's scalars.
    std::string_view Wait; ///< Why it is too early to say, if it is.
    std::function<void(double)> Timed;
    bool Complete = false; ///< All that are worth fixing are fixed.
  };

  Decision decide(const Launch &L);

private:
  void save() const;

  const Payload &Kernel;
  StoredRecord Stored;
  Watcher Launches;
  Compilation Survey;
  Once<uint64_t> Influential;
};

} // namespace proteus

#endif
