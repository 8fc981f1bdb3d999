// An older name of JitInterface.h.

#include "JitInterface.h"
