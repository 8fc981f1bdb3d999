#include "boundary/Exits.h"

#include "boundary/Loader.h"
#include "boundary/Session.h"

#include <array>
#include <cstring>
#include <dlfcn.h>

extern "C" [[gnu::visibility("hidden")]] char ProteusExitRoutes[];

// execl takes any number of arguments, so the stack must stay as it is.
asm(R"(
  .pushsection .text
  .balign 16
  .globl ProteusExitRoutes
  .hidden ProteusExitRoutes
ProteusExitRoutes:
  .irp Index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
  mov $\Index, %r11d
  jmp .LLeave
  .balign 16
  .endr
.LLeave:
  .irp Saved, rax, rdi, rsi, rdx, rcx, r8, r9
  push %\Saved
  .endr
  mov %edi, %esi
  mov %r11, %rdi
  call proteusLeave
  mov %rax, %r11
  .irp Saved, r9, r8, rcx, rdx, rsi, rdi, rax
  pop %\Saved
  .endr
  jmp *%r11
  .popsection
)");

namespace proteus::boundary {
namespace {

constexpr size_t RouteSize = 16;
/// So many come first that take an exit status and run nothing more.
constexpr size_t Endings = 2;
constexpr std::array<const char *, 12> Symbols{
    "_exit", "_Exit",  "quick_exit", "execl",  "execle",  "execlp",
    "execv", "execve", "execveat",   "execvp", "execvpe", "fexecve"};
constinit std::array<std::atomic<void *>, Symbols.size()> Targets{};

} // namespace

extern "C" [[gnu::used]] void *proteusLeave(size_t Index, int Status) {
  if (Listener *Runtime = KnownListener) {
    Runtime->leaving();
    if (Index < Endings)
      Runtime->ending(Status);
  }
  return Targets[Index];
}

bool hasExits() { return Targets.back() != nullptr; }

void findExits() {
  for (size_t I = 0; I != Symbols.size(); ++I)
    Targets[I] = findSymbol(RTLD_DEFAULT, Symbols[I]);
}

void *exitRoute(const char *Symbol) {
  for (size_t I = 0; I != Symbols.size(); ++I)
    if (Targets[I] && std::strcmp(Symbols[I], Symbol) == 0)
      return ProteusExitRoutes + (I * RouteSize);
  return nullptr;
}

} // namespace proteus::boundary
