// The contract between code that the pass emits and libproteus.so. Programs do
// not use this header.
//
// Any change to these types or to the payload format needs a new Version. The
// entry points keep their signatures, and each descriptor starts with its
// version, so a runtime that meets another one runs ahead-of-time code.

#ifndef PROTEUS_ABI_H
#define PROTEUS_ABI_H

#include <cstdint>

namespace proteus::abi {

inline constexpr uint32_t Version = 1;

} // namespace proteus::abi

#endif
