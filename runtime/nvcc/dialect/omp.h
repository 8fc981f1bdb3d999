// The host compiler's <omp.h>, since its OpenMP library is the one linked.

#pragma clang system_header

#ifdef __PROTEUS_OMP_H
// Clang has GCC's malloc attribute only without arguments.
#define __malloc__(...) __malloc__
#include __PROTEUS_OMP_H
#undef __malloc__
#else
#include_next <omp.h>
#endif
