#ifndef PROTEUS_COMPILER_HOST_PARAMETERS_H
#define PROTEUS_COMPILER_HOST_PARAMETERS_H

namespace proteus {

struct Specialization;

/// Records what is known behind the pointer parameters. The IR must be as the
/// plugin left it.
void findHostRegions(Specialization &S);

/// Overwrites the parameters with their values, and removes the marks.
void fixHostParameters(Specialization &S);

} // namespace proteus

#endif
