#include "lifted/LoadedImage.h"

#include "boundary/Libraries.h"
#include "launch/Backlog.h"
#include "lifted/CompiledPtx.h"
#include "ptx/Bytes.h"
#include "ptx/Cubin.h"
#include "ptx/LiftRequest.h"
#include "support/Files.h"
#include "support/Parallel.h"

namespace proteus {
namespace {

/// To hash this much takes a few milliseconds.
constexpr size_t MostBytesAtALaunch = size_t{4} << 20;

} // namespace

bool isInNvidiaLibrary(const void *Address) {
  const char *Owner = driverBoundary()->ownerOf(Address);
  return Owner && boundary::isNvidiaLibrary(Owner);
}

/// A shared cudart loads the code of others, and a library may unpack its own.
bool belongsToNvidia(const boundary::LoadedCode &Code) {
  return isInNvidiaLibrary(Code.Image) || isInNvidiaLibrary(Code.Caller);
}

LoadedImage::LoadedImage(const boundary::LoadedCode &Code) {
  if (Code.Options.changeAssembler()) {
    Copied = Failure{"the program loads it with options for the assembler"};
  } else if (!Code.Image) {
    Expected<std::string> Bytes = readFile(Code.Path);
    Copied = Bytes ? ptx::readImage(*Bytes) : Bytes.failure();
    if (Copied)
      copy(Bytes->c_str());
  } else if (ptx::startsWith(Code.Image, ptx::WrapperMagic) &&
             driverBoundary()->ownerOf(Code.Image)) {
    // cudart unloads such an image before the object that holds it is closed.
    InProgram = Code.Image;
  } else {
    copy(Code.Image);
  }
}

std::string_view LoadedImage::own(std::string_view Bytes) {
  return Owned.emplace_back(Bytes);
}

void LoadedImage::copy(const void *Image) {
  if (ptx::startsWith(Image, ptx::ElfMagic)) {
    CubinKey = keyOfCubin(Image);
    return;
  }
  Copied = ptx::readLoadedImage(Image);
  if (!Copied)
    return;
  auto Keep = [&](std::vector<ptx::Entry> &Entries) {
    for (ptx::Entry &Next : Entries) {
      Next.Options = own(Next.Options);
      Next.Stored = own(Next.Stored);
    }
  };
  Keep(Copied->Entries);
  std::ranges::for_each(Copied->Linked, Keep);
}

Expected<ptx::Source> LoadedImage::choose(Services &Shared, unsigned Gpu) {
  if (!CubinKey) {
    Expected<ptx::Image> Read =
        InProgram ? ptx::readLoadedImage(InProgram) : Copied;
    if (!Read)
      return Read.failure();
    return ptx::chooseSource(*Read, Gpu,
                             environmentValue("CUDA_FORCE_PTX_JIT") == "1");
  }
  std::optional<CompiledPtx> Compiled = findCompiledPtx(Shared, *CubinKey);
  if (!Compiled)
    return Failure{"the program loads a cubin without PTX; if it keeps what "
                   "NVRTC compiled, empty that cache"};
  ptx::Source From{{}, Compiled->Linked};
  for (const std::string &Text : Compiled->Modules) {
    Expected<ptx::Image> Read = ptx::readImage(own(Text));
    if (!Read)
      return Read.failure();
    From.Modules.push_back(Read->Entries.front());
    From.Modules.back().Options = own(Compiled->Options);
  }
  return From;
}

LoadedImage::Choice &LoadedImage::choiceFor(Services &Shared, unsigned Gpu) {
  auto [Place, IsNew] = Choices.try_emplace(Gpu);
  Choice &Found = Place->second;
  if (IsNew)
    Found.From =
        Unloaded ? Failure{"the program has unloaded it"} : choose(Shared, Gpu);
  if (IsNew && Found.From)
    Found.Id = ptx::digestOf(*Found.From);
  return Found;
}

size_t LoadedImage::storedBytes() {
  std::lock_guard Lock(Mutex);
  Expected<ptx::Image> Read =
      InProgram && !Unloaded ? ptx::readLoadedImage(InProgram) : Copied;
  if (!Read)
    return 0;
  size_t Bytes = 0;
  Read->Linked.push_back(Read->Entries);
  for (const std::vector<ptx::Entry> &File : Read->Linked)
    for (const ptx::Entry &Next : File)
      Bytes += Next.Kind == ptx::EntryKind::Ptx ? Next.Stored.size() : 0;
  return Bytes;
}

bool LoadedImage::isRead(Services &Shared, unsigned Gpu) {
  auto Read = [this, &Shared, Gpu] {
    std::lock_guard Lock(Mutex);
    // If memory runs out, the launch that asks next will meet that too.
    try {
      choiceFor(Shared, Gpu);
    } catch (const std::bad_alloc &) {
      Choices.erase(Gpu);
    }
    WasRead = true;
  };
  if (!Reading.exchange(true) &&
      (storedBytes() <= MostBytesAtALaunch || !runDetached(Read)))
    WasRead = true;
  return WasRead;
}

Expected<CompileRequest> LoadedImage::request(Services &Shared, unsigned Gpu,
                                              std::string_view Symbol) {
  std::lock_guard Lock(Mutex);
  const Choice &Found = choiceFor(Shared, Gpu);
  if (!Found.From)
    return Found.From.failure();
  return ptx::liftKey(*Found.From, Found.Id, Symbol);
}

std::shared_ptr<LoadedImage::Ptx> LoadedImage::ptxFor(Services &Shared,
                                                      unsigned Gpu) {
  std::lock_guard Lock(Mutex);
  Choice &Found = choiceFor(Shared, Gpu);
  std::shared_ptr<Ptx> Text = Found.InUse.lock();
  if (!Text && Found.From)
    Found.InUse = Text = std::make_shared<Ptx>(*Found.From);
  return Text;
}

const std::string &LoadedImage::Ptx::encoded() {
  return Encoded.get([this] { return wire::encode(From); });
}

void LoadedImage::unload() {
  // In the child of a fork, a thread that is gone may hold the mutex.
  if (Unloaded = true; Generation != forkGeneration())
    return;
  std::lock_guard Lock(Mutex);
  for (const auto &[Gpu, Found] : Choices)
    if (const std::shared_ptr<Ptx> Text = Found.InUse.lock())
      Text->encoded();
  Choices.clear();
  Copied = Failure{};
  Owned.clear();
}

} // namespace proteus
