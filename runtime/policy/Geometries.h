// Which geometries are worth a trial. Each of them loses on some kernel, so
// these are only guesses, and the tuner decides.

#ifndef PROTEUS_POLICY_GEOMETRIES_H
#define PROTEUS_POLICY_GEOMETRIES_H

#include "format/Geometry.h"

#include <vector>

namespace proteus {

/// The most promising come first. \p Traits permit them all.
std::vector<Geometry> proposeGeometries(const ThreadTraits &Traits,
                                        const Extent &Grid, const Extent &Block,
                                        uint32_t Multiprocessors);

} // namespace proteus

#endif
