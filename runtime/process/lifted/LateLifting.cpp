#include "lifted/LateLifting.h"

#include "format/KernelAnnotations.h"
#include "format/Wire.h"
#include "launch/Planner.h"
#include "ptx/LiftRequest.h"

namespace proteus {

Status finishLifting(Services &Shared, std::string_view Ptx,
                     std::string_view Encoded) {
  std::optional<LateLifting> Kernel = wire::decode<LateLifting>(Encoded);
  if (!Kernel)
    return Failure{"a kernel to lift is damaged"};
  const EntryLabel Label = labelFor(Kernel->Name, {Kernel->Request, {}});
  Kernel->Request.Source = ptx::kernelSource(Ptx, Kernel->Symbol);
  Expected<Build> Lifted = Shared.compiler().build(Kernel->Request, Label);
  if (!Lifted)
    return Lifted.failure();
  std::optional<Payload> Read = decodePayload(Lifted->Built.Object);
  if (!Read || !Read->Declined.empty())
    return {};
  selectParameters({Kernel->Selected.begin(), Kernel->Selected.end()}, *Read);
  const std::string Bytes = encodePayload(*Read);
  const std::string_view Payloads[] = {Bytes};
  Planner Plans(Shared, Shared.recordForLifted(Read->Symbol),
                {.Auto = Kernel->IsAutomatic, .Background = true}, Payloads,
                Kernel->Aot);
  replay(std::move(Kernel->Launches), [&](std::span<const Launch> Launches) {
    Plans.catchUp(Kernel->Aot, Launches, Kernel->Costs);
  });
  Plans.finish();
  return {};
}

} // namespace proteus
