// An object reaches dlsym and the driver through words in its own memory. The
// loader fills those of its imports, and the object's relocations say where
// they are. cudart fills a table of its own when it starts, which is found by
// the addresses in it. Both kinds of word are pointed at the boundary.

#include "boundary/Rebind.h"

#include "boundary/Dlsym.h"
#include "boundary/Exits.h"
#include "boundary/Gate.h"
#include "boundary/Hooks.h"
#include "boundary/Loader.h"
#include "boundary/Session.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <utility>

namespace proteus::boundary {
namespace {

constexpr uintptr_t PageSize = 4096;
/// An object with more data than this is not searched for cudart's table.
constexpr size_t MostDataBytes = size_t{64} << 20;

/// The addresses that the driver gives out for the hooked functions.
class DriverAddresses {
public:
  /// Empty unless the driver has been started.
  DriverAddresses() {
    // ncu starts at any call of the driver, and hangs if that is within dlopen.
    if (strcasestr(fileOfDlopen(), "injection")) {
      if (!isInFront())
        noteGap("a profiler came into the process before Proteus");
      return;
    }
    if (!hasDriverStarted())
      return;
    auto *Ask =
        reinterpret_cast<int (*)(const char *, void **, int, uint64_t, void *)>(
            findInDriver("cuGetProcAddress_v2"));
    for (Hook &Function : allHooks()) {
      if (!Function.Name)
        continue;
      add(findInDriver(Function.Symbol), Function);
      void *Address = nullptr;
      if (Ask)
        Ask(Function.Name, &Address, Function.Since,
            Function.PerThread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                               : CU_GET_PROC_ADDRESS_LEGACY_STREAM,
            nullptr);
      add(Address, Function);
    }
  }

  bool empty() const { return Count == 0; }

  Hook *find(void *Address) const {
    if (Address < Lowest || Address > Highest)
      return nullptr;
    for (size_t I = 0; I != Count; ++I)
      if (Known[I].first == Address)
        return Known[I].second;
    return nullptr;
  }

private:
  void add(void *Address, Hook &Function) {
    if (!Address || Count == Known.size())
      return;
    Lowest = Count == 0 ? Address : std::min(Lowest, Address);
    Highest = std::max(Highest, Address);
    Known[Count++] = {Address, &Function};
  }

  std::array<std::pair<void *, Hook *>, 256> Known;
  size_t Count = 0;
  void *Lowest = nullptr, *Highest = nullptr;
};

class Object {
public:
  Object(uintptr_t Base, std::span<const Elf64_Phdr> Parts)
      : Base(Base), Parts(Parts) {
    for (const Elf64_Phdr &Part : Parts) {
      if (Part.p_type == PT_DYNAMIC)
        Dynamic = at<const Elf64_Dyn>(Base + Part.p_vaddr);
      if (Part.p_type == PT_GNU_RELRO) {
        SealedBegin = (Base + Part.p_vaddr) & -PageSize;
        SealedEnd = (Base + Part.p_vaddr + Part.p_memsz) & -PageSize;
      }
    }
  }

  /// Tells whether the object uses dlsym.
  bool rebindImports() const {
    bool UsesDlsym = false;
    forEachImport([&](const Import &Next) {
      if (Next.Type == R_X86_64_64)
        return;
      if (std::strcmp(Next.Name, "dlsym") == 0) {
        UsesDlsym = true;
        write(Next.Word, ownDlsym());
      } else if (const Hook *Function = findHook(Next.Name)) {
        write(Next.Word, Function->linkedEntry());
      }
    });
    return UsesDlsym;
  }

  /// Tells whether the object has had the address of a function of the driver.
  bool rebindForGate() const {
    bool HadAddress = false;
    forEachImport([&](const Import &Next) {
      void *Route = nullptr;
      if (isDriverName(Next.Name) && !isBound(Next)) {
        Route = findHook(Next.Name) ? nullptr : gateFor(Next.Name);
      } else if (isDriverName(Next.Name)) {
        Route = throughGate(*Next.Word);
        HadAddress |= Route != *Next.Word && Next.Type != R_X86_64_JUMP_SLOT;
      } else if (Next.Type != R_X86_64_64 && !Next.StandsForFunction) {
        Route = exitRoute(Next.Name);
      }
      if (Route)
        write(Next.Word, Route);
    });
    return HadAddress;
  }

  /// Tells whether the object had any of the addresses.
  bool rebindData(const DriverAddresses &Driver) const {
    bool Found = false;
    for (const Elf64_Phdr &Part : Parts) {
      if (Part.p_type != PT_LOAD || !(Part.p_flags & PF_W) ||
          Part.p_memsz > MostDataBytes)
        continue;
      uintptr_t Begin = (Base + Part.p_vaddr + 7) & -uintptr_t{8};
      for (void *&Word :
           std::span(at<void *>(Begin),
                     (Base + Part.p_vaddr + Part.p_memsz - Begin) / 8))
        if (Hook *Function = Driver.find(Word)) {
          write(&Word, Function->routeTo(Word));
          Found = true;
        }
    }
    return Found;
  }

private:
  struct Import {
    const char *Name;
    void **Word;
    uint32_t Type;
    /// In a program that is not relocatable, the function's address is that of
    /// the code which jumps through the word.
    bool StandsForFunction;
  };

  void forEachImport(auto Visit) const {
    const auto *Symbols = table<Elf64_Sym>(DT_SYMTAB);
    const char *Names = table<char>(DT_STRTAB);
    for (std::span<const Elf64_Rela> List :
         {relocations(DT_JMPREL, DT_PLTRELSZ, 0),
          relocations(DT_RELA, DT_RELASZ, value(DT_RELACOUNT))})
      for (const Elf64_Rela &Place : List) {
        const Elf64_Sym &Symbol = Symbols[ELF64_R_SYM(Place.r_info)];
        uint32_t Type = ELF64_R_TYPE(Place.r_info);
        if ((Type != R_X86_64_JUMP_SLOT && Type != R_X86_64_GLOB_DAT &&
             Type != R_X86_64_64) ||
            Symbol.st_shndx != SHN_UNDEF)
          continue;
        // A weak import that is missing stays so.
        if (void **Word = at<void *>(Base + Place.r_offset); *Word)
          Visit(
              Import{Names + Symbol.st_name, Word, Type, Symbol.st_value != 0});
      }
  }

  /// Until its first call, a word leads back into the object.
  bool isBound(const Import &Which) const {
    const uintptr_t Offset = reinterpret_cast<uintptr_t>(*Which.Word) - Base;
    return Which.Type != R_X86_64_JUMP_SLOT ||
           std::ranges::none_of(Parts, [&](const Elf64_Phdr &Part) {
             return Part.p_type == PT_LOAD &&
                    Offset - Part.p_vaddr < Part.p_memsz;
           });
  }

  template <typename T> static T *at(uintptr_t Address) {
    return reinterpret_cast<T *>(Address); // NOLINT(performance-no-int-to-ptr)
  }

  uintptr_t value(Elf64_Sxword Tag) const {
    for (const Elf64_Dyn *Next = Dynamic; Next && Next->d_tag; ++Next)
      if (Next->d_tag == Tag)
        return Next->d_un.d_val;
    return 0;
  }

  /// The loader has added the base to most addresses, but not to all.
  template <typename T> const T *table(Elf64_Sxword Tag) const {
    uintptr_t Address = value(Tag);
    return at<const T>(Address < Base ? Base + Address : Address);
  }

  std::span<const Elf64_Rela> relocations(Elf64_Sxword Tag, Elf64_Sxword Size,
                                          size_t Skipped) const {
    size_t Count = value(Size) / sizeof(Elf64_Rela);
    return std::span(table<Elf64_Rela>(Tag), Count)
        .subspan(std::min(Skipped, Count));
  }

  void write(void **Word, void *Value) const {
    auto Address = reinterpret_cast<uintptr_t>(Word);
    void *Page = at<void>(Address & -PageSize);
    bool IsSealed = Address >= SealedBegin && Address < SealedEnd;
    if (*Word == Value)
      return;
    if (IsSealed && mprotect(Page, PageSize, PROT_READ | PROT_WRITE) != 0) {
      noteGap("the system forbids redirecting a library's calls");
      return;
    }
    std::atomic_ref(*Word).store(Value);
    if (IsSealed)
      mprotect(Page, PageSize, PROT_READ);
  }

  uintptr_t Base;
  std::span<const Elf64_Phdr> Parts;
  const Elf64_Dyn *Dynamic = nullptr;
  uintptr_t SealedBegin = 0, SealedEnd = 0; ///< Read-only after relocation.
};

/// One entry of the loader's list, which is in the order of loading.
struct Listed {
  size_t Index;
  dl_phdr_info Info{};
  bool Exists = false;
  std::array<char, PATH_MAX> Path;

  explicit Listed(size_t Wanted) : Index(Wanted) {
    dl_iterate_phdr(
        [](dl_phdr_info *Next, size_t, void *Data) {
          auto &Self = *static_cast<Listed *>(Data);
          Self.Info = *Next;
          if (Self.Index-- != 0)
            return 0;
          Self.Exists = true;
          Self.Path[0] = 0;
          std::strncat(Self.Path.data(), Next->dlpi_name, Self.Path.size() - 1);
          return 1;
        },
        this);
  }
};

/// Keeps two threads from sealing a page under each other. Nothing calls the
/// loader while it is held, so a constructor may wait for it.
constinit pthread_mutex_t Writing = PTHREAD_MUTEX_INITIALIZER;

/// Runs \p Change on the object, unless that has gone or is to be left alone.
void edit(const Listed &Entry, auto Change) {
  if (isBehindBoundary(Entry.Path.data()) || isTool(Entry.Path.data()))
    return;
  // This waits while another thread relocates the object, and keeps it loaded.
  void *Pinned = dlopen(Entry.Path[0] ? Entry.Path.data() : nullptr,
                        RTLD_LAZY | RTLD_NOLOAD);
  if (!Pinned) {
    dlerror();
    return;
  }
  if (link_map *Map = nullptr;
      dlinfo(Pinned, RTLD_DI_LINKMAP, static_cast<void *>(&Map)) == 0 &&
      Map->l_addr == Entry.Info.dlpi_addr) {
    pthread_mutex_lock(&Writing);
    Change(Object(Map->l_addr, {Entry.Info.dlpi_phdr, Entry.Info.dlpi_phnum}));
    pthread_mutex_unlock(&Writing);
  }
  dlclose(Pinned);
}

/// One kind of change, which each loaded object gets once.
class Sweep {
public:
  /// Calls \p Run if the loader has added objects since the last time.
  void ifBehind(auto Run) {
    dl_phdr_info Now{};
    dl_iterate_phdr(
        [](dl_phdr_info *First, size_t, void *Data) {
          *static_cast<dl_phdr_info *>(Data) = *First;
          return 1;
        },
        &Now);
    // A profiler's dlsym may come back here through its own imports.
    static constinit thread_local bool Busy = false;
    if (Now.dlpi_adds == Added || std::exchange(Busy, true))
      return;
    const int Error = errno;
    Run(Now);
    errno = Error;
    Busy = false;
  }

  bool isFirst() const { return Added == 0; }

  [[gnu::noinline]] void editNew(const dl_phdr_info &Before, auto Change) {
    size_t Next = Before.dlpi_subs == Removed ? Done.load() : 0;
    for (;; ++Next) {
      const Listed Entry(Next);
      if (!Entry.Exists)
        break;
      edit(Entry, Change);
    }
    Done = Next;
    Removed = Before.dlpi_subs;
    Added = Before.dlpi_adds;
  }

private:
  /// How many objects the loader had added and removed at the last time, and
  /// how many it had then.
  std::atomic<unsigned long long> Added = 0, Removed = 0;
  std::atomic<size_t> Done = 0;
};

constinit Sweep ForHooks, ForGate;

[[gnu::noinline]] void rebindHooks(const dl_phdr_info &Before) {
  const DriverAddresses Driver;
  if (ForHooks.isFirst() && !Driver.empty())
    noteGap("the driver had started before Proteus came into the process");
  ForHooks.editNew(Before, [&](const Object &Loaded) {
    if (Loaded.rebindImports() && !Driver.empty() && Loaded.rebindData(Driver))
      noteGap("a library used the driver before Proteus reached it");
  });
}

} // namespace

void rebindLoadedObjects() { ForHooks.ifBehind(rebindHooks); }

void rebindForGate(bool MayHaveCopied) {
  if (gateUse() == GateUse::Shut && !hasExits())
    return;
  ForGate.ifBehind([&](const dl_phdr_info &Before) {
    ForGate.editNew(Before, [&](const Object &Loaded) {
      if (Loaded.rebindForGate() && MayHaveCopied)
        noteLeak("a library took the addresses of the driver's functions "
                 "before Proteus reached it");
    });
  });
}

} // namespace proteus::boundary
