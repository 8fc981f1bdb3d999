// Clang's driver hands -Xcuda-ptxas to ptxas alone, so no plugin sees it. But
// ptxas ends a note in the cubin with its options, in their short spelling:
//
//   -maxrregcount 168 -lineinfo  -O 3 -arch sm_90 -dlcm cg -m 64

#include "ir/PtxasFlags.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ObjectFile.h"

using namespace llvm;

namespace proteus {
namespace {

StringRef findOptions(StringRef Cubin) {
  auto File =
      expectedToOptional(object::ObjectFile::createELFObjectFile({Cubin, ""}));
  if (!File)
    return {};
  for (const object::SectionRef &Section : (*File)->sections())
    if (expectedToOptional(Section.getName()) == StringRef(".note.nv.tkinfo"))
      return expectedToOptional(Section.getContents())
          .value_or("")
          .rtrim('\0')
          .rsplit('\0')
          .second;
  return {};
}

/// Whether the flag is about files, messages, debugging or separate
/// compilation, which a variant has its own way with.
bool isAboutTheBuild(StringRef Name) {
  return Name.starts_with("-warn-") || Name.starts_with("-suppress-") ||
         is_contained({"-arch",
                       "-m",
                       "-o",
                       "-e",
                       "-optf",
                       "-v",
                       "-w",
                       "-Werror",
                       "-g",
                       "-lineinfo",
                       "-no-bb-merge",
                       "-ret-end",
                       "-annotate",
                       "-sanitize",
                       "-astoolspatch",
                       "-c",
                       "-ewp",
                       "-pic",
                       "-preserve-relocs",
                       "-func-maxrregcount",
                       "-split-compile"},
                      Name);
}

} // namespace

std::vector<std::string> findPtxasFlags(StringRef Cubin) {
  SmallVector<StringRef> Words;
  SplitString(findOptions(Cubin), Words);
  std::vector<std::string> Flags;
  for (auto [Index, Name] : enumerate(Words)) {
    if (!Name.starts_with("-") || isAboutTheBuild(Name))
      continue;
    bool HasValue =
        Index + 1 != Words.size() && !Words[Index + 1].starts_with("-");
    std::string Flag =
        HasValue ? (Name + "=" + Words[Index + 1]).str() : Name.str();
    // Clang passes its own level. Only a low one can be meant to keep ptxas
    // from doing something.
    if (Flag != "-O=2" && Flag != "-O=3")
      Flags.push_back(std::move(Flag));
  }
  return Flags;
}

} // namespace proteus
