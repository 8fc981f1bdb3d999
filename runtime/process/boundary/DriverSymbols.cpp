#include "boundary/DriverSymbols.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

namespace proteus::boundary {
namespace {

/// Only the hash table tells how many symbols there are. The chain of the last
/// bucket ends with the last one.
size_t countSymbols(const uint32_t *GnuHash) {
  const uint32_t BucketCount = GnuHash[0], First = GnuHash[1];
  const uint32_t *Buckets = GnuHash + 4 + (size_t{2} * GnuHash[2]);
  const uint32_t *Chains = Buckets + BucketCount;
  uint32_t Last = *std::max_element(Buckets, Chains);
  if (Last < First)
    return First;
  while (!(Chains[Last - First] & 1))
    ++Last;
  return Last + 1;
}

} // namespace

DriverSymbols::DriverSymbols()
    : Handle(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
  link_map *Map = nullptr;
  if (!Handle ||
      dlinfo(Handle, RTLD_DI_LINKMAP, static_cast<void *>(&Map)) != 0) {
    dlerror();
    return;
  }
  Base = Map->l_addr;
  Elf64_Sym *First = nullptr;
  size_t Count = 0;
  for (const Elf64_Dyn *Next = Map->l_ld; Next->d_tag; ++Next) {
    // The loader has added the base to most addresses, but not to all.
    const uintptr_t Value = Next->d_un.d_ptr;
    const uintptr_t Address = Value < Base ? Base + Value : Value;
    if (Next->d_tag == DT_SYMTAB)
      First = std::bit_cast<Elf64_Sym *>(Address);
    else if (Next->d_tag == DT_STRTAB)
      Names = std::bit_cast<const char *>(Address);
    else if (Next->d_tag == DT_HASH)
      Count = std::bit_cast<const uint32_t *>(Address)[1];
    else if (Next->d_tag == DT_GNU_HASH)
      Count = countSymbols(std::bit_cast<const uint32_t *>(Address));
  }
  Symbols = {First, Count};
}

void *DriverSymbols::targetOf(const Elf64_Sym &Symbol) const {
  return ELF64_ST_TYPE(Symbol.st_info) == STT_FUNC &&
                 Symbol.st_shndx != SHN_UNDEF &&
                 isDriverName(Names + Symbol.st_name)
             ? std::bit_cast<void *>(Base + Symbol.st_value)
             : nullptr;
}

void DriverSymbols::forEach(void (*Visit)(const char *, void *)) const {
  for (const Elf64_Sym &Symbol : Symbols)
    if (void *Target = targetOf(Symbol))
      Visit(Names + Symbol.st_name, Target);
}

bool DriverSymbols::redirect(void *(*Replace)(void *)) const {
  constexpr uintptr_t PageSize = 4096;
  static constinit pthread_mutex_t Writing = PTHREAD_MUTEX_INITIALIZER;
  const auto Begin = reinterpret_cast<uintptr_t>(Symbols.data());
  auto *Pages = std::bit_cast<void *>(Begin & -PageSize);
  const size_t Size = (Begin % PageSize) + Symbols.size_bytes();
  // The pages may hold code too, which other threads are running.
  const int Before = protectionOf(Symbols.data());
  pthread_mutex_lock(&Writing);
  const bool Allowed =
      !Symbols.empty() && mprotect(Pages, Size, Before | PROT_WRITE) == 0;
  if (Allowed) {
    for (Elf64_Sym &Symbol : Symbols)
      if (void *Target = targetOf(Symbol))
        std::atomic_ref(Symbol.st_value) =
            reinterpret_cast<uintptr_t>(Replace(Target)) - Base;
    mprotect(Pages, Size, Before);
  }
  pthread_mutex_unlock(&Writing);
  return Allowed;
}

} // namespace proteus::boundary
