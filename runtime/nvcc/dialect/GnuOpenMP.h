// Clang turns OpenMP into calls of LLVM's library, but the rest of the program
// is built with the host compiler and linked with GCC's. These functions do the
// work of the former with the latter, so that there is one team of threads. The
// plugin renames each call of __kmpc_X to __proteus_kmpc_X, and a construct
// that has none here, such as a task, sends the file to nvcc.

#pragma clang system_header

#define __PROTEUS_ENTRY                                                        \
  extern "C" __attribute__((used, visibility("hidden"))) inline

namespace __proteus {
namespace __gomp {

void __parallel(void (*)(void *), void *, unsigned,
                unsigned) __asm__("GOMP_parallel");
void __parallel_start(void (*)(void *), void *,
                      unsigned) __asm__("GOMP_parallel_start");
void __parallel_end() __asm__("GOMP_parallel_end");
void __barrier() __asm__("GOMP_barrier");
void __atomic_start() __asm__("GOMP_atomic_start");
void __atomic_end() __asm__("GOMP_atomic_end");
void __critical_start() __asm__("GOMP_critical_start");
void __critical_end() __asm__("GOMP_critical_end");
void __named_start(void *) __asm__("GOMP_critical_name_start");
void __named_end(void *) __asm__("GOMP_critical_name_end");
bool __single_start() __asm__("GOMP_single_start");
bool __dynamic_start(long, long, long, long, long *,
                     long *) __asm__("GOMP_loop_dynamic_start");
bool __guided_start(long, long, long, long, long *,
                    long *) __asm__("GOMP_loop_guided_start");
bool __runtime_start(long, long, long, long *,
                     long *) __asm__("GOMP_loop_runtime_start");
bool __loop_next(long *, long *) __asm__("GOMP_loop_runtime_next");
void __loop_end() __asm__("GOMP_loop_end_nowait");
int __thread_number() __asm__("omp_get_thread_num");
int __team_size() __asm__("omp_get_num_threads");

} // namespace __gomp

// Clang's numbers for schedules, without the modifiers in their high bits.
enum { __static = 34, __guided = 36, __runtime = 37, __schedule_bits = 0xff };

/// The plugin refuses a region that shares more variables than this.
enum { __max_shared = 64 };

struct __region {
  void *__body;
  void *__shared[__max_shared];
};

/// A loop whose chunks are handed out as threads ask for them.
struct __loop {
  __loop *__outer;
  long __begin, __end, __count;
  bool __has_chunk, __started;
};

struct __thread_state {
  unsigned __next_team_size;
  __loop *__innermost;
};
inline __thread_state &__state() {
  static __thread __thread_state __own;
  return __own;
}

inline unsigned __take_request() {
  unsigned __size = __state().__next_team_size;
  __state().__next_team_size = 0;
  return __size;
}

/// A body takes two ids and its shared variables, and ignores any beyond them.
inline void __run_region(void *__data) {
  __region &__r = *(__region *)__data;
  void **__s = __r.__shared;
  int __id = 0;
#define __PROTEUS_8(At)                                                        \
  __s[At], __s[At + 1], __s[At + 2], __s[At + 3], __s[At + 4], __s[At + 5],    \
      __s[At + 6], __s[At + 7]
  ((void (*)(int *, int *, ...))__r.__body)(
      &__id, &__id, __PROTEUS_8(0), __PROTEUS_8(8), __PROTEUS_8(16),
      __PROTEUS_8(24), __PROTEUS_8(32), __PROTEUS_8(40), __PROTEUS_8(48),
      __PROTEUS_8(56));
#undef __PROTEUS_8
}

/// Clang counts each loop from 0 to *__upper in steps of 1. The iterations are
/// divided as GCC divides them.
template <class _T, class _Signed>
inline void __share_loop(int __schedule, int *__last, _T *__lower, _T *__upper,
                         _Signed *__stride, _Signed __chunk) {
  const unsigned long __count = (unsigned long)*__upper + 1,
                      __me = __gomp::__thread_number(),
                      __team = __gomp::__team_size();
  if ((__schedule & __schedule_bits) == __static) {
    unsigned long __each = __count / __team, __extra = __count % __team;
    unsigned long __mine = __each + (__me < __extra);
    *__lower = __me * __each + (__me < __extra ? __me : __extra);
    *__upper = *__lower + __mine - 1;
    *__last = __mine != 0 && *__lower + __mine == __count;
    *__stride = __count;
    return;
  }
  __chunk = __chunk < 1 ? 1 : __chunk;
  *__lower = __me * __chunk;
  *__upper = *__lower + __chunk - 1;
  *__last = (__count - 1) / __chunk % __team == __me;
  *__stride = __team * __chunk;
}

inline void __start_loop(int __schedule, long __count, long __chunk) {
  __loop *__l = (__loop *)__builtin_calloc(1, sizeof(__loop));
  __l->__outer = __state().__innermost;
  __l->__count = __count;
  __state().__innermost = __l;
  __schedule &= __schedule_bits;
  __l->__has_chunk =
      __schedule == __runtime
          ? __gomp::__runtime_start(0, __count, 1, &__l->__begin, &__l->__end)
          : (__schedule == __guided ? __gomp::__guided_start
                                    : __gomp::__dynamic_start)(
                0, __count, 1, __chunk, &__l->__begin, &__l->__end);
}

template <class _T>
inline int __next_chunk(int *__last, _T *__lower, _T *__upper) {
  __loop *__l = __state().__innermost;
  if (__l->__started)
    __l->__has_chunk = __gomp::__loop_next(&__l->__begin, &__l->__end);
  __l->__started = true;
  if (!__l->__has_chunk) {
    __gomp::__loop_end();
    __state().__innermost = __l->__outer;
    __builtin_free(__l);
    return 0;
  }
  *__lower = __l->__begin;
  *__upper = __l->__end - 1;
  *__last = __l->__end == __l->__count;
  return 1;
}

} // namespace __proteus

// Most entries start with a source location and a thread id, which GCC's
// library has no use for.
#define __PROTEUS_KMPC(Result, Name, ...)                                      \
  __PROTEUS_ENTRY Result __proteus_kmpc_##Name(void *, int, ##__VA_ARGS__)

namespace __proteus {

__PROTEUS_ENTRY int __proteus_kmpc_global_thread_num(void *) { return 0; }
__PROTEUS_ENTRY void __proteus_kmpc_flush(void *) { __sync_synchronize(); }

__PROTEUS_ENTRY void __proteus_kmpc_fork_call(void *, int __count, void *__body,
                                              ...) {
  __region __r = {__body, {}};
  __builtin_va_list __arguments;
  __builtin_va_start(__arguments, __body);
  for (int __at = 0; __at != __count; ++__at)
    __r.__shared[__at] = __builtin_va_arg(__arguments, void *);
  __builtin_va_end(__arguments);
  __gomp::__parallel(__run_region, &__r, __take_request(), 0);
}
__PROTEUS_KMPC(void, push_num_threads, int __size) {
  __state().__next_team_size = __size;
}
__PROTEUS_KMPC(void, serialized_parallel) {
  __take_request();
  __gomp::__parallel_start(0, 0, 1);
}
__PROTEUS_KMPC(void, end_serialized_parallel) { __gomp::__parallel_end(); }
__PROTEUS_KMPC(void, barrier) { __gomp::__barrier(); }
__PROTEUS_KMPC(int, master) { return __gomp::__thread_number() == 0; }
__PROTEUS_KMPC(void, end_master) {}
__PROTEUS_KMPC(int, single) { return __gomp::__single_start(); }
__PROTEUS_KMPC(void, end_single) {}

// The plugin passes GCC's lock for a named section, and null for any other.
__PROTEUS_KMPC(void, critical, void *__lock) {
  __lock ? __gomp::__named_start(__lock) : __gomp::__critical_start();
}
__PROTEUS_KMPC(void, end_critical, void *__lock) {
  __lock ? __gomp::__named_end(__lock) : __gomp::__critical_end();
}

// A result of 1 tells the thread to add its part to the shared variables.
__PROTEUS_KMPC(int, reduce_nowait, int, size_t, void *, void *, void *) {
  __gomp::__atomic_start();
  return 1;
}
__PROTEUS_KMPC(int, reduce, int, size_t, void *, void *, void *) {
  __gomp::__atomic_start();
  return 1;
}
__PROTEUS_KMPC(void, end_reduce_nowait, void *) { __gomp::__atomic_end(); }
__PROTEUS_KMPC(void, end_reduce, void *) {
  __gomp::__atomic_end();
  __gomp::__barrier();
}

#define __PROTEUS_LOOPS(Suffix, Type, Signed)                                  \
  __PROTEUS_KMPC(void, for_static_init_##Suffix, int __schedule, int *__last,  \
                 Type *__lower, Type *__upper, Signed *__stride, Signed,       \
                 Signed __chunk) {                                             \
    __share_loop(__schedule, __last, __lower, __upper, __stride, __chunk);     \
  }                                                                            \
  __PROTEUS_KMPC(void, dispatch_init_##Suffix, int __schedule, Type,           \
                 Type __upper, Signed, Signed __chunk) {                       \
    __start_loop(__schedule, (long)__upper + 1, __chunk);                      \
  }                                                                            \
  __PROTEUS_KMPC(int, dispatch_next_##Suffix, int *__last, Type *__lower,      \
                 Type *__upper, Signed *) {                                    \
    return __next_chunk(__last, __lower, __upper);                             \
  }
__PROTEUS_LOOPS(4, int, int)
__PROTEUS_LOOPS(4u, unsigned, int)
__PROTEUS_LOOPS(8, long, long)
__PROTEUS_LOOPS(8u, unsigned long, long)
#undef __PROTEUS_LOOPS
__PROTEUS_KMPC(void, for_static_fini) {}
__PROTEUS_KMPC(void, dispatch_deinit) {}

} // namespace __proteus

#undef __PROTEUS_KMPC
#undef __PROTEUS_ENTRY
