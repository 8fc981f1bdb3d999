#ifndef PROTEUS_COMPILER_TRANSFORMS_RECURSION_H
#define PROTEUS_COMPILER_TRANSFORMS_RECURSION_H

namespace proteus {

struct Specialization;

/// Marks the functions that may be on the stack many times at once.
inline constexpr const char *RecursiveAttribute = "proteus.recursive";

void holdRecursiveCalls(Specialization &S);

/// Inlines generously, and then the held calls that are small enough.
void inlineCalls(Specialization &S);

} // namespace proteus

#endif
