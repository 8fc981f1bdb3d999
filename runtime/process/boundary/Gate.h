// The *gate* lies between the hooks and the driver. While it is open, every
// call of the driver passes it, whatever its signature, and the listener can
// act before and after the call. It opens only for batching or to time calls.

#ifndef PROTEUS_BOUNDARY_GATE_H
#define PROTEUS_BOUNDARY_GATE_H

#include "boundary/Listener.h"

namespace proteus::boundary {

/// Opens the gate if the environment asks for that and the driver is loaded.
/// With \p IsLastChance, the program is about to get one of the driver's
/// functions, so a gate that stays shut does so for good.
void openGate(bool IsLastChance);

GateUse gateUse();

/// From now on, the stubs lead straight to the driver, but for lookups and for
/// the calls that are timed.
void bypassGate();

/// What a caller is to use in place of the driver's function \p Target. Any
/// other address is given back.
void *throughGate(void *Target);

/// The same by name, or null. Neither calls the loader.
void *gateFor(const char *Symbol);

/// Whether \p Address came from one of those.
bool isAtGate(const void *Address);

/// Notes a way in which calls may pass by the gate.
void noteLeak(const char *Why);
/// Null if there is none.
const char *gateLeak();

} // namespace proteus::boundary

#endif
