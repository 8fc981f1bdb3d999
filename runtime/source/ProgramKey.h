// The cache key of a Program's compile, and the compiles that may not have one.

#ifndef PROTEUS_SOURCE_PROGRAMKEY_H
#define PROTEUS_SOURCE_PROGRAMKEY_H

#include "source/Backends.h"

namespace proteus {

/// Whether the compile may read a header, the toolkit's included.
bool mayIncludeHeaders(const ProgramSource &Source);

/// \p FilesTracked says that the caller checks what was read on each hit, so
/// that no digest need stand for it.
std::string programKey(const ProgramSource &Source, ObjectKind Target,
                       std::vector<std::string> NameExpressions,
                       std::string_view ExtraDigest, bool FilesTracked);

} // namespace proteus

#endif
