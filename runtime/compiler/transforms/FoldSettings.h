#ifndef PROTEUS_COMPILER_TRANSFORMS_FOLDSETTINGS_H
#define PROTEUS_COMPILER_TRANSFORMS_FOLDSETTINGS_H

namespace proteus {

struct Specialization;

/// Lists the kernel's settings in the artifact, and folds those for which the
/// schedule has a guess.
void foldSettings(Specialization &S);

} // namespace proteus

#endif
