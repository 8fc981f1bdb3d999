// On x86-64, the first six integers and pointers and the first eight floats go
// in registers, and the other arguments on the stack, a word each and in order.
// A function ignores the registers and words that it has no parameter for. So
// one prototype that fills them all can call any function of scalars.

#include "python/HostCall.h"

#include <array>
#include <bit>
#include <cxxabi.h>
#include <dlfcn.h>
#include <elf.h>

namespace proteus::python {
namespace {

/// C guarantees a function 127 parameters.
constexpr size_t MaxParameters = 128;

struct Frame {
  std::array<uint64_t, 6> Integers{};
  std::array<double, 8> Floats{};
  std::array<uint64_t, MaxParameters> Stack{};
};

/// Comes back in the two registers that a scalar result may be in.
struct Returned {
  uint64_t Integer;
  double Float;
};

Frame layOut(const Prototype &Callee, const Arguments &Args) {
  Frame Made;
  size_t Integers = 0, Floats = 0, Stacked = 0;
  for (size_t At = 0; At != Callee.Parameters.size(); ++At) {
    bool IsFloat = Callee.Parameters[At].Type.Kind == ValueKind::Float;
    if (IsFloat && Floats != Made.Floats.size())
      Made.Floats[Floats++] = std::bit_cast<double>(Args.word(At));
    else if (!IsFloat && Integers != Made.Integers.size())
      Made.Integers[Integers++] = Args.word(At);
    else
      Made.Stack[Stacked++] = Args.word(At);
  }
  return Made;
}

template <typename... ArgTs> Returned callAt(void *Address, ArgTs... Args) {
  return reinterpret_cast<Returned (*)(ArgTs...)>(Address)(Args...);
}

Returned invoke(void *Address, const Frame &With, const std::string &Name) {
  const auto &[I, F, Stack] = With;
  try {
    return callAt(Address, I[0], I[1], I[2], I[3], I[4], I[5], F[0], F[1], F[2],
                  F[3], F[4], F[5], F[6], F[7], Stack);
  } catch (const std::exception &Thrown) {
    throw Error(ErrorKind::Runtime, Name + " threw: " + Thrown.what());
  } catch (const abi::__forced_unwind &) {
    throw; // The thread is being ended.
  } catch (...) {
    throw Error(ErrorKind::Runtime, Name + " threw a C++ exception");
  }
}

nb::object toPython(Returned Value, ValueType Type) {
  const unsigned Spare = 64 - (8 * Type.Size);
  switch (Type.Kind) {
  case ValueKind::Signed:
    return nb::int_(static_cast<int64_t>(Value.Integer << Spare) >> Spare);
  case ValueKind::Unsigned:
    return nb::int_(Value.Integer << Spare >> Spare);
  case ValueKind::Float:
    if (Type.Size == sizeof(double))
      return nb::float_(Value.Float);
    return nb::float_(std::bit_cast<std::array<float, 2>>(Value.Float)[0]);
  case ValueKind::Pointer:
    if (Value.Integer == 0)
      return nb::none();
    return nb::int_(Value.Integer);
  default:
    return nb::none();
  }
}

bool isVariable(void *Address) {
  Dl_info Ignored;
  Elf64_Sym *Symbol = nullptr;
  dladdr1(Address, &Ignored, reinterpret_cast<void **>(&Symbol),
          RTLD_DL_SYMENT);
  return Symbol && ELF64_ST_TYPE(Symbol->st_info) == STT_OBJECT;
}

} // namespace

PythonFunction::PythonFunction(Prototype Callee, ValueType Result,
                               detail::HostFunction Code)
    : Callee(std::move(Callee)), Result(Result), Code(std::move(Code)),
      IsVariable(isVariable(this->Code.address())) {
  if (this->Callee.Parameters.size() > MaxParameters)
    nb::raise_type_error("a function may have at most %zu parameters",
                         MaxParameters);
}

nb::object PythonFunction::call(const nb::args &Values) {
  if (IsVariable)
    nb::raise_type_error("%s is a variable, not a function",
                         Callee.Name.c_str());
  Arguments Args(Callee, Values, std::nullopt);
  const Frame With = layOut(Callee, Args);
  return toPython(
      withoutGil([&] { return invoke(Code.enter(), With, Callee.Name); }),
      Result);
}

} // namespace proteus::python
