// Compiles and links CUDA C++, PTX and NVVM IR at run time, with the libraries
// of the toolkit that CUDA_HOME names. Only launching needs a driver.
//
//   proteus::Program Source(Code, proteus::SourceKind::Cpp);
//   auto Cubin = Source.compile(proteus::ObjectKind::Cubin, {"scale<float>"});
//   Cubin.getKernel("scale<float>").launch(Blocks, 256, 0, Stream, Data, 2.0f);
//
// Every failure throws proteus::Error.

#ifndef PROTEUS_PROGRAM_H
#define PROTEUS_PROGRAM_H

#include <proteus/Error.h>
#include <proteus/ObjectCode.h>
#include <proteus/ProgramCache.h>
#include <proteus/ProgramOptions.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace proteus {

enum class SourceKind {
  Cpp,  ///< Through NVRTC, to PTX, a cubin or LTO-IR.
  Ptx,  ///< Through the linker, to a cubin.
  Nvvm, ///< Text or bitcode, through libNVVM, to PTX or LTO-IR.
};

enum class PchStatus {
  Created,
  NotAttempted, ///< Also when an existing one was used.
  Failed,
};

namespace detail {
struct ProgramState;
struct LinkerState;
} // namespace detail

/// Calls on one Program take turns; different ones compile in parallel.
class PROTEUS_EXPORT Program {
public:
  Program(std::string Code, SourceKind Kind, ProgramOptions Options = {});
  Program(Program &&) noexcept;
  Program &operator=(Program &&) noexcept;
  ~Program();

  /// Each of \p NameExpressions, such as "scale<float>", is instantiated and
  /// appears in the result's symbols().
  ObjectCode compile(ObjectKind Target,
                     const std::vector<std::string> &NameExpressions = {});
  /// The same through \p Cache. A hit is checked against the headers and the
  /// libdevice that were read. Where those cannot be known, it throws unless
  /// \p ExtraDigest stands for them.
  ObjectCode compile(ObjectKind Target,
                     const std::vector<std::string> &NameExpressions,
                     ProgramCache &Cache, std::string_view ExtraDigest = {});

  Backend backend() const;
  /// The back end's nvrtcProgram, nvvmProgram, nvJitLinkHandle or CUlinkState.
  /// Each compile makes a new one, and ends the life of the last.
  void *handle() const;
  /// That of the last compile, if Pch or CreatePch is set.
  std::optional<PchStatus> pchStatus() const;
  /// Releases the source and the handle. Other calls throw from then on.
  void close() noexcept;

private:
  std::unique_ptr<detail::ProgramState> State;
};

/// Calls on one Linker take turns; different ones link in parallel.
class PROTEUS_EXPORT Linker {
public:
  explicit Linker(std::vector<ObjectCode> Inputs, LinkerOptions Options = {});
  Linker(Linker &&) noexcept;
  Linker &operator=(Linker &&) noexcept;
  ~Linker();

  /// The result has the symbols() of all the inputs.
  ObjectCode link(ObjectKind Target = ObjectKind::Cubin);
  /// Those of the last link, failed or not. They outlast close().
  std::string infoLog() const;
  std::string errorLog() const;

  /// nvJitLink, or the driver where the toolkit lacks version 12.3 or later.
  Backend backend() const;
  /// The nvJitLinkHandle or CUlinkState. Each link makes a new one.
  void *handle() const;
  /// Releases the inputs and the handle. Other calls throw from then on.
  void close() noexcept;

private:
  std::unique_ptr<detail::LinkerState> State;
};

/// The 32 bytes that identify a compile, for a cache that the caller fills.
/// The key covers no file, so where files may be read it throws unless
/// \p ExtraDigest stands for them.
PROTEUS_EXPORT std::string
makeProgramCacheKey(std::string Code, SourceKind Kind,
                    const ProgramOptions &Options, ObjectKind Target,
                    const std::vector<std::string> &NameExpressions = {},
                    std::string_view ExtraDigest = {});

} // namespace proteus

#endif
