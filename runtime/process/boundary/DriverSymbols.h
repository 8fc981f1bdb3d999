// The table in which the loader looks up the driver's functions.

#ifndef PROTEUS_BOUNDARY_DRIVERSYMBOLS_H
#define PROTEUS_BOUNDARY_DRIVERSYMBOLS_H

#include "boundary/Loader.h"

#include <link.h>
#include <span>

namespace proteus::boundary {

class DriverSymbols {
public:
  /// A driver that is loaded stays so from now on.
  DriverSymbols();

  bool exists() const { return Handle != nullptr; }
  AddressRange range() const { return rangeOf(Symbols.data()); }

  void forEach(void (*Visit)(const char *Symbol, void *Target)) const;
  /// Has every later lookup of a function give \p Replace of its address, and
  /// tells whether the system allowed that. \p Replace may not call the loader.
  bool redirect(void *(*Replace)(void *Target)) const;

private:
  /// Null for a symbol that is no function of the API.
  void *targetOf(const Elf64_Sym &Symbol) const;

  void *Handle;
  uintptr_t Base = 0;
  std::span<Elf64_Sym> Symbols;
  const char *Names = nullptr;
};

} // namespace proteus::boundary

#endif
