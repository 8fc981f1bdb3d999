// The attributes that can be set on a kernel of a source module.

#ifndef PROTEUS_JITFUNCATTRIBUTE_H
#define PROTEUS_JITFUNCATTRIBUTE_H

namespace proteus {

enum class JitFuncAttribute { MaxDynamicSharedMemorySize };

} // namespace proteus

#endif
