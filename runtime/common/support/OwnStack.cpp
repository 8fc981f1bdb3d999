#include "support/OwnStack.h"

#include <cerrno>
#include <pthread.h>
#include <sys/mman.h>
#include <utility>

/// Calls Work(Data) with the stack pointer at Top. Its frame is described
/// through rbp, so that exceptions and debuggers find the caller's stack.
extern "C" void proteusCallWithStack(void *Data, void (*Work)(void *),
                                     void *Top);
asm(R"(
  .pushsection .text
  .globl proteusCallWithStack
  .hidden proteusCallWithStack
  .type proteusCallWithStack, @function
proteusCallWithStack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size proteusCallWithStack, . - proteusCallWithStack
  .popsection
)");

namespace proteus {
namespace {

/// The runtime needs about 100 KiB. The rest is for the CUDA driver, and costs
/// only address space until it is used.
constexpr size_t StackSize = size_t{2} << 20;
constexpr size_t GuardSize = size_t{64} << 10;

/// The stacks that a thread is not using form a list. The end of each holds the
/// next.
void *&nextOf(void *Stack) {
  return *reinterpret_cast<void **>(static_cast<char *>(Stack) + StackSize -
                                    16);
}

void unmapStacks(void *Stack) {
  while (Stack)
    munmap(std::exchange(Stack, nextOf(Stack)), StackSize);
}

/// Holds the first of that list.
pthread_key_t IdleStack;
bool HasKey = false;

__attribute__((constructor(101))) void makeKey() {
  HasKey = pthread_key_create(&IdleStack, unmapStacks) == 0;
}

/// A thread may need several, since calls nest, and a signal handler or another
/// fiber may call the runtime in the middle of a call.
class BorrowedStack {
public:
  BorrowedStack() : Stack(HasKey ? pthread_getspecific(IdleStack) : nullptr) {
    if (Stack) {
      pthread_setspecific(IdleStack, std::exchange(nextOf(Stack), nullptr));
      return;
    }
    const int Error = errno;
    Stack =
        mmap(nullptr, StackSize, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (Stack == MAP_FAILED)
      Stack = nullptr;
    else
      mprotect(Stack, GuardSize, PROT_NONE);
    errno = Error;
  }
  BorrowedStack(const BorrowedStack &) = delete;
  BorrowedStack &operator=(const BorrowedStack &) = delete;
  ~BorrowedStack() {
    if (!Stack)
      return;
    nextOf(Stack) = HasKey ? pthread_getspecific(IdleStack) : nullptr;
    if (!HasKey || pthread_setspecific(IdleStack, Stack) != 0)
      munmap(Stack, StackSize);
  }

  /// Null if there was no memory for a stack.
  void *top() const {
    return Stack ? static_cast<void *>(&nextOf(Stack)) : nullptr;
  }

private:
  void *Stack;
};

} // namespace

void callOnOwnStack(void (*Work)(void *), void *Data) {
  const BorrowedStack Borrowed;
  if (void *Top = Borrowed.top())
    proteusCallWithStack(Data, Work, Top);
  else
    Work(Data);
}

} // namespace proteus
