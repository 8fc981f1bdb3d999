// nvcc's __nv_atomic builtins, and its atomics on 16 bytes.
//
// Each is a relaxed instruction of the scope asked for, with a fence before it
// to release and one after it to acquire, as the PTX memory model allows.

#pragma clang system_header

#if __cplusplus >= 201103L

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

#define __PROTEUS_INLINE __device__ inline __attribute__((always_inline))
#define __PROTEUS_ORDER int __order, int __scope = __NV_THREAD_SCOPE_SYSTEM

// The instruction Head.SCOPE.Tail, where a cluster counts as the whole device.
#define __PROTEUS_SCOPED(Head, Tail, ...)                                      \
  if (__scope <= __NV_THREAD_SCOPE_BLOCK)                                      \
    asm volatile(Head ".cta" Tail : __VA_ARGS__ : "memory");                   \
  else if (__scope <= __NV_THREAD_SCOPE_DEVICE)                                \
    asm volatile(Head ".gpu" Tail : __VA_ARGS__ : "memory");                   \
  else                                                                         \
    asm volatile(Head ".sys" Tail : __VA_ARGS__ : "memory")

__PROTEUS_INLINE void __nv_atomic_thread_fence(__PROTEUS_ORDER) {
  if (__order == __NV_ATOMIC_SEQ_CST) {
    __PROTEUS_SCOPED("fence.sc", ";", :);
  } else if (__order != __NV_ATOMIC_RELAXED) {
    __PROTEUS_SCOPED("fence.acq_rel", ";", :);
  }
}

namespace __proteus {

/// Stands around one access.
struct __fences {
  __PROTEUS_INLINE __fences(int __order, int __scope)
      : __order(__order), __scope(__scope) {
    if (__order >= __NV_ATOMIC_RELEASE)
      __nv_atomic_thread_fence(__order, __scope);
  }
  __PROTEUS_INLINE ~__fences() {
    if (__order != __NV_ATOMIC_RELAXED && __order != __NV_ATOMIC_RELEASE)
      __nv_atomic_thread_fence(__NV_ATOMIC_ACQUIRE, __scope);
  }
  int __order, __scope;
};

/// The instructions that move _Size bytes, held in a register of type __bits.
template <int _Size> struct __word;

#define __PROTEUS_WORD(Size, Bits, Suffix, Register)                           \
  template <> struct __word<Size> {                                            \
    typedef Bits __bits;                                                       \
    static __PROTEUS_INLINE Bits __load(const volatile void *__p,              \
                                        int __scope) {                         \
      Bits __old;                                                              \
      __PROTEUS_SCOPED("ld.relaxed", Suffix " %0, [%1];",                      \
                       "=" Register(__old) : "l"(__p));                        \
      return __old;                                                            \
    }                                                                          \
    static __PROTEUS_INLINE void __store(volatile void *__p, Bits __new,       \
                                         int __scope) {                        \
      __PROTEUS_SCOPED("st.relaxed", Suffix " [%0], %1;", : "l"(__p),          \
                       Register(__new));                                       \
    }                                                                          \
    static __PROTEUS_INLINE Bits __exchange(volatile void *__p, Bits __new,    \
                                            int __scope) {                     \
      Bits __old;                                                              \
      __PROTEUS_SCOPED("atom.relaxed", ".exch" Suffix " %0, [%1], %2;",        \
                       "=" Register(__old) : "l"(__p), Register(__new));       \
      return __old;                                                            \
    }                                                                          \
    static __PROTEUS_INLINE Bits __cas(volatile void *__p, Bits __expected,    \
                                       Bits __new, int __scope) {              \
      Bits __old;                                                              \
      __PROTEUS_SCOPED("atom.relaxed", ".cas" Suffix " %0, [%1], %2, %3;",     \
                       "=" Register(__old) : "l"(__p), Register(__expected),   \
                       Register(__new));                                       \
      return __old;                                                            \
    }                                                                          \
  };
__PROTEUS_WORD(1, unsigned short, ".b8", "h")
__PROTEUS_WORD(2, unsigned short, ".b16", "h")
__PROTEUS_WORD(4, unsigned, ".b32", "r")
__PROTEUS_WORD(8, unsigned long long, ".b64", "l")
__PROTEUS_WORD(16, unsigned __int128, ".b128", "q")
#undef __PROTEUS_WORD

template <class _T> using __word_of = __word<sizeof(_T)>;

/// _T without const and volatile. An argument of this type converts to what the
/// pointer beside it points to.
template <class _T> struct __plain {
  typedef __remove_cv(_T) __type;
};
template <class _T> using __value = typename __plain<_T>::__type;

template <class _T>
__PROTEUS_INLINE typename __word_of<_T>::__bits __pack(const _T &__from) {
  typename __word_of<_T>::__bits __bits = 0;
  __builtin_memcpy(&__bits, (const void *)__builtin_addressof(__from),
                   sizeof(_T));
  return __bits;
}

template <class _T>
__PROTEUS_INLINE __value<_T> __unpack(typename __word_of<_T>::__bits __bits) {
  struct {
    char __bytes[sizeof(_T)];
  } __raw;
  __builtin_memcpy(&__raw, &__bits, sizeof(_T));
  return __builtin_bit_cast(__value<_T>, __raw);
}

#define __PROTEUS_UPDATE(Name, Type, Suffix, Register)                         \
  __PROTEUS_INLINE Type __##Name(volatile Type *__p, Type __with,              \
                                 int __scope) {                                \
    Type __old;                                                                \
    __PROTEUS_SCOPED("atom.relaxed", "." #Name Suffix " %0, [%1], %2;",        \
                     "=" Register(__old) : "l"(__p), Register(__with));        \
    return __old;                                                              \
  }
#define __PROTEUS_INTEGER_UPDATES(Type, Sign, Bits, Register)                  \
  __PROTEUS_UPDATE(add, Type, ".u" Bits, Register)                             \
  __PROTEUS_UPDATE(and, Type, ".b" Bits, Register)                             \
  __PROTEUS_UPDATE(or, Type, ".b" Bits, Register)                              \
  __PROTEUS_UPDATE(xor, Type, ".b" Bits, Register)                             \
  __PROTEUS_UPDATE(min, Type, Sign Bits, Register)                             \
  __PROTEUS_UPDATE(max, Type, Sign Bits, Register)
__PROTEUS_INTEGER_UPDATES(int, ".s", "32", "r")
__PROTEUS_INTEGER_UPDATES(unsigned, ".u", "32", "r")
__PROTEUS_INTEGER_UPDATES(long, ".s", "64", "l")
__PROTEUS_INTEGER_UPDATES(unsigned long, ".u", "64", "l")
__PROTEUS_INTEGER_UPDATES(long long, ".s", "64", "l")
__PROTEUS_INTEGER_UPDATES(unsigned long long, ".u", "64", "l")
__PROTEUS_UPDATE(add, float, ".f32", "f")
__PROTEUS_UPDATE(add, double, ".f64", "d")
#undef __PROTEUS_INTEGER_UPDATES
#undef __PROTEUS_UPDATE

/// _T, if atomicCAS and atomicExch take it as 16 bytes.
template <class _T, bool = sizeof(_T) == 16 && alignof(_T) >= 16 &&
                           __is_trivially_copyable(_T)>
struct __wide {};
template <class _T> struct __wide<_T, true> {
  typedef _T __type;
};

} // namespace __proteus

template <class _T>
__PROTEUS_INLINE __proteus::__value<_T> __nv_atomic_load_n(_T *__p,
                                                           __PROTEUS_ORDER) {
  __proteus::__fences __around(__order, __scope);
  return __proteus::__unpack<_T>(
      __proteus::__word_of<_T>::__load(__p, __scope));
}

template <class _T>
__PROTEUS_INLINE void __nv_atomic_load(_T *__p, __proteus::__value<_T> *__old,
                                       __PROTEUS_ORDER) {
  *__old = __nv_atomic_load_n(__p, __order, __scope);
}

template <class _T>
__PROTEUS_INLINE void __nv_atomic_store_n(_T *__p, __proteus::__value<_T> __new,
                                          __PROTEUS_ORDER) {
  __proteus::__fences __around(__order, __scope);
  __proteus::__word_of<_T>::__store(__p, __proteus::__pack(__new), __scope);
}

template <class _T>
__PROTEUS_INLINE void __nv_atomic_store(_T *__p,
                                        const __proteus::__value<_T> *__new,
                                        __PROTEUS_ORDER) {
  __nv_atomic_store_n(__p, *__new, __order, __scope);
}

template <class _T>
__PROTEUS_INLINE __proteus::__value<_T>
__nv_atomic_exchange_n(_T *__p, __proteus::__value<_T> __new, __PROTEUS_ORDER) {
  __proteus::__fences __around(__order, __scope);
  return __proteus::__unpack<_T>(__proteus::__word_of<_T>::__exchange(
      __p, __proteus::__pack(__new), __scope));
}

template <class _T>
__PROTEUS_INLINE void
__nv_atomic_exchange(_T *__p, const __proteus::__value<_T> *__new,
                     __proteus::__value<_T> *__old, __PROTEUS_ORDER) {
  *__old = __nv_atomic_exchange_n(__p, *__new, __order, __scope);
}

template <class _T>
__PROTEUS_INLINE bool
__nv_atomic_compare_exchange_n(_T *__p, __proteus::__value<_T> *__expected,
                               __proteus::__value<_T> __new, bool,
                               int __success, __PROTEUS_ORDER) {
  // The order on failure can only add an acquire.
  if (__success == __NV_ATOMIC_RELEASE && __order != __NV_ATOMIC_RELAXED)
    __success = __NV_ATOMIC_ACQ_REL;
  __proteus::__fences __around(__success > __order ? __success : __order,
                               __scope);
  auto __wanted = __proteus::__pack(*__expected);
  auto __old = __proteus::__word_of<_T>::__cas(
      __p, __wanted, __proteus::__pack(__new), __scope);
  if (__old != __wanted)
    *__expected = __proteus::__unpack<_T>(__old);
  return __old == __wanted;
}

template <class _T>
__PROTEUS_INLINE bool
__nv_atomic_compare_exchange(_T *__p, __proteus::__value<_T> *__expected,
                             const __proteus::__value<_T> *__new, bool __weak,
                             int __success, __PROTEUS_ORDER) {
  return __nv_atomic_compare_exchange_n(__p, __expected, *__new, __weak,
                                        __success, __order, __scope);
}

#define __PROTEUS_FETCH(Name, Instruction, Sign)                               \
  template <class _T>                                                          \
  __PROTEUS_INLINE __proteus::__value<_T> __nv_atomic_fetch_##Name(            \
      _T *__p, __proteus::__value<_T> __with, __PROTEUS_ORDER) {               \
    __proteus::__fences __around(__order, __scope);                            \
    return __proteus::Instruction(__p, Sign __with, __scope);                  \
  }                                                                            \
  template <class _T>                                                          \
  __PROTEUS_INLINE void __nv_atomic_##Name(                                    \
      _T *__p, __proteus::__value<_T> __with, __PROTEUS_ORDER) {               \
    __nv_atomic_fetch_##Name(__p, __with, __order, __scope);                   \
  }
__PROTEUS_FETCH(add, __add, +)
__PROTEUS_FETCH(sub, __add, -)
__PROTEUS_FETCH(and, __and, +)
__PROTEUS_FETCH(or, __or, +)
__PROTEUS_FETCH(xor, __xor, +)
__PROTEUS_FETCH(min, __min, +)
__PROTEUS_FETCH(max, __max, +)
#undef __PROTEUS_FETCH

#define __PROTEUS_WIDE(Suffix, Scope)                                          \
  template <class _T>                                                          \
  __PROTEUS_INLINE typename __proteus::__wide<_T>::__type atomicCAS##Suffix(   \
      _T *__p, _T __expected, _T __new) {                                      \
    __nv_atomic_compare_exchange_n(__p, __builtin_addressof(__expected),       \
                                   __new, false, __NV_ATOMIC_RELAXED,          \
                                   __NV_ATOMIC_RELAXED, Scope);                \
    return __expected;                                                         \
  }                                                                            \
  template <class _T>                                                          \
  __PROTEUS_INLINE typename __proteus::__wide<_T>::__type atomicExch##Suffix(  \
      _T *__p, _T __new) {                                                     \
    return __nv_atomic_exchange_n(__p, __new, __NV_ATOMIC_RELAXED, Scope);     \
  }
__PROTEUS_WIDE(, __NV_THREAD_SCOPE_DEVICE)
__PROTEUS_WIDE(_block, __NV_THREAD_SCOPE_BLOCK)
__PROTEUS_WIDE(_system, __NV_THREAD_SCOPE_SYSTEM)
#undef __PROTEUS_WIDE

#undef __PROTEUS_SCOPED
#undef __PROTEUS_ORDER
#undef __PROTEUS_INLINE

#endif
