// Binds the source modules. proteus._modules has checked the choices.

#include "proteus/CppJitModule.h"
#include "proteus/LLVMIRJitModule.h"
#include "python/HostCall.h"
#include "python/Interruptible.h"
#include "python/Kernels.h"

#include <algorithm>

namespace proteus::python {
namespace {

using detail::Untyped;
using Names = std::vector<std::string>;

/// Either kind of module, since they differ only in how they are made.
class CompiledModule : public JitModule {
public:
  explicit CompiledModule(const JitModule &Made) : JitModule(Made) {}
};

template <typename ModuleT> CompiledModule compile(const ModuleT &Source) {
  runInterruptibly([Source] { Source.compile(); });
  return CompiledModule(Source);
}

Prototype declare(const std::string &Name, Reach Memory, const Names &Types) {
  Prototype Made{Name, Typing::Declared, Memory, {}};
  std::ranges::transform(Types, std::back_inserter(Made.Parameters),
                         declaredParameter);
  return Made;
}

PythonFunction getFunction(const CompiledModule &Module,
                           const std::string &Name, const std::string &Result,
                           const Names &Types) {
  bool IsHost = Module.getTargetModel() == TargetModelType::HOST;
  return {declare(Name, IsHost ? Reach::Host : Reach::Both, Types),
          declaredParameter(Result).Type,
          withoutGil([&] { return Untyped::function(Module, Name); })};
}

/// Whether the bytes of a \p Declared value mean the same as an \p Actual one.
bool agree(ValueType Declared, ValueType Actual) {
  return Declared.Size == Actual.Size &&
         (Actual.Kind == ValueKind::Other ||
          (Declared.Kind == ValueKind::Float) ==
              (Actual.Kind == ValueKind::Float));
}

void checkSignature(Prototype &Declared,
                    const std::vector<KernelParameter> &Actual) {
  if (Declared.Parameters.size() != Actual.size())
    nb::raise_type_error("%s has %zu parameters, but the signature has %zu",
                         Declared.Name.c_str(), Actual.size(),
                         Declared.Parameters.size());
  for (size_t At = 0; At != Actual.size(); ++At) {
    Parameter &Given = Declared.Parameters[At];
    if (!agree(Given.Type, Actual[At].Type))
      nb::raise_type_error(
          "parameter %zu of %s is %s, but the signature has %s", At + 1,
          Declared.Name.c_str(), Actual[At].Spelling.c_str(),
          Given.Spelling.c_str());
    Given.Name = Actual[At].Name;
  }
}

/// The same from the sizes alone, which the driver knows.
void checkSizes(Prototype &Declared, const Kernel &Loaded) {
  const std::optional<std::vector<size_t>> &Sizes =
      Untyped::parameterSizes(Loaded);
  if (!Sizes)
    return;
  std::vector<KernelParameter> Actual(Sizes->size());
  for (size_t At = 0; At != Actual.size(); ++At) {
    Actual[At].Type.Size = (*Sizes)[At];
    Actual[At].Spelling = std::to_string((*Sizes)[At]) + " bytes long";
  }
  checkSignature(Declared, Actual);
}

std::vector<uint32_t> positionsOf(const Names &Fixed,
                                  const KernelSignature &Of) {
  std::vector<uint32_t> Positions;
  for (const std::string &Name : Fixed) {
    auto Found = std::ranges::find(Of.Parameters, Name, &KernelParameter::Name);
    if (Found == Of.Parameters.end() || Name.empty()) {
      std::string Text = Of.Name + " has no parameter '" + Name + "'; it has";
      for (const KernelParameter &Other : Of.Parameters)
        Text += " '" + Other.Name + "'";
      throw Error(ErrorKind::InvalidArgument,
                  Text + (Of.Parameters.empty() ? " none" : ""));
    }
    Positions.push_back(Found - Of.Parameters.begin());
  }
  std::ranges::sort(Positions);
  return Positions;
}

PythonKernel getKernel(const CompiledModule &Module, const std::string &Name,
                       const std::optional<Names> &Types,
                       const std::optional<Names> &Fixed, bool Automatic) {
  std::optional<KernelSignature> Actual =
      interruptibly([Module, Name, Insist = !Types] {
        return Untyped::signature(Module, Name, Insist);
      });
  if (!Actual && !Types)
    nb::raise_type_error(
        "the parameters of %s are unknown, since Clang 22 did not "
        "compile it from C++; pass a signature",
        Name.c_str());

  Prototype Callee = declare(Name, Reach::Device, Types.value_or(Names()));
  std::optional<Specialization> Wanted;
  if (Fixed && Actual)
    Wanted = {false, positionsOf(*Fixed, *Actual)};
  else if (Fixed || Automatic)
    Wanted = {Automatic, {}, Fixed.value_or(Names())};
  if (!Actual) {
    Kernel Loaded =
        withoutGil([&] { return Untyped::kernel(Module, Name, Wanted); });
    checkSizes(Callee, Loaded);
    return {std::move(Callee), [Loaded] { return Loaded; }};
  }
  if (Types) {
    checkSignature(Callee, Actual->Parameters);
  } else {
    Callee.Source = Typing::Compiled;
    for (const KernelParameter &Known : Actual->Parameters)
      Callee.Parameters.push_back({Known});
  }
  return {std::move(Callee), [Module, Symbol = Actual->Symbol, Wanted] {
            return Untyped::kernel(Module, Symbol, Wanted);
          }};
}

} // namespace

void bindModules(nb::module_ &Native) {
  using namespace nb::literals;
  nb::class_<PythonFunction>(Native, "Function", nb::is_weak_referenceable())
      .def("__call__", &PythonFunction::call)
      .def_prop_ro("address", &PythonFunction::address)
      .def("__repr__", [](const PythonFunction &Self) {
        return "<proteus.Function " + Self.Callee.Name + '>';
      });
  nb::class_<CompiledModule>(Native, "Module")
      .def("function", getFunction)
      .def("kernel", getKernel, "name"_a, "types"_a.none(), "fixed"_a.none(),
           "automatic"_a);
  Native.def("compile_cpp", [](const std::string &Target, const nb::bytes &Code,
                               const Names &ExtraArgs, bool WithNvcc) {
    return compile(CppJitModule(Target, toString(Code), ExtraArgs,
                                WithNvcc ? CppJitCompilerBackend::Nvcc
                                         : CppJitCompilerBackend::Clang));
  });
  Native.def("compile_ir",
             [](const std::string &Target, const nb::bytes &Code) {
               return compile(LLVMIRJitModule(Target, toString(Code)));
             });
}

} // namespace proteus::python
