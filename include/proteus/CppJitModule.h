// Compiles C++ or CUDA source at run time, with Clang or nvcc.
//
//   proteus::CppJitModule Module{"host", "extern \"C\" int f() { return 7; }"};
//   int Seven = Module.getFunction<int()>("f").run();
//
// Every failure throws proteus::Error.

#ifndef PROTEUS_CPPJITMODULE_H
#define PROTEUS_CPPJITMODULE_H

#include <proteus/JitModule.h>

#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace proteus {

enum class CppJitCompilerBackend { Clang, Nvcc };

namespace detail {

class InstanceState;

/// A text that holds the name of T, with or without RTTI.
template <typename T> const char *spell() { return __PRETTY_FUNCTION__; }

using Spellings = std::initializer_list<const char *>;

} // namespace detail

/// An instance of a template. It is compiled once for each list of argument
/// types that it is called with, so the module's source must declare those
/// types too. Safe on any thread.
class PROTEUS_EXPORT CodeInstance {
public:
  explicit CodeInstance(std::unique_ptr<detail::InstanceState> State);
  ~CodeInstance();

  template <typename R, typename... ArgTs> R run(ArgTs &&...Args) const {
    void *Address = enter({detail::spell<R>(), detail::spell<ArgTs &&>()...});
    return reinterpret_cast<R (*)(ArgTs &&...)>(Address)(
        std::forward<ArgTs>(Args)...);
  }

  template <typename... ArgTs>
  LaunchResult launch(LaunchDims Grid, LaunchDims Block,
                      std::size_t SharedBytes, void *Stream,
                      ArgTs... Args) const {
    return launchList({detail::spell<ArgTs>()...}, Grid, Block, SharedBytes,
                      Stream, detail::ArgumentPack<ArgTs...>(Args...).list());
  }

  /// Takes effect, or throws, at the next launch.
  void setFuncAttribute(JitFuncAttribute Attribute, int Value) const;

private:
  void *enter(detail::Spellings Types) const;
  LaunchResult launchList(detail::Spellings Types, LaunchDims Grid,
                          LaunchDims Block, std::size_t SharedBytes,
                          void *Stream, const detail::ArgumentList &Args) const;

  std::unique_ptr<detail::InstanceState> State;
};

class PROTEUS_EXPORT CppJitModule : public JitModule {
public:
  using CodeInstance = proteus::CodeInstance;

  /// Each of \p ExtraArgs reaches the compiler as one argument.
  CppJitModule(TargetModelType Target, std::string Code,
               std::vector<std::string> ExtraArgs = {},
               CppJitCompilerBackend Backend = CppJitCompilerBackend::Clang);
  CppJitModule(const std::string &Target, std::string Code,
               std::vector<std::string> ExtraArgs = {},
               CppJitCompilerBackend Backend = CppJitCompilerBackend::Clang);

  /// Optional: the first use compiles. Needs no GPU.
  void compile() const;

  /// `instantiate("scale", "float", "4")` is `scale<float, 4>`. The instance
  /// lives as long as the module or a copy of it.
  template <typename... ArgTs>
  CodeInstance &instantiate(const std::string &Name,
                            const ArgTs &...TemplateArgs) const {
    return findInstance(Name, {std::string(TemplateArgs)...});
  }

private:
  CodeInstance &
  findInstance(const std::string &Name,
               const std::vector<std::string> &TemplateArgs) const;
};

} // namespace proteus

#endif
