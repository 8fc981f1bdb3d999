// Binds the Program API. Enumerations pass as their numbers, which
// proteus._kinds has in the same order.

#include "program/BareCodeCache.h"
#include "proteus/Program.h"
#include "python/Interruptible.h"
#include "python/Kernels.h"
#include "python/Options.h"

#include <nanobind/stl/map.h>

namespace proteus::python {
namespace {

using Names = std::vector<std::string>;

/// An interrupted compile may outlive the Python object that started it.
template <typename T> struct Shared {
  std::shared_ptr<T> Object;
};

/// A user's cache, as a compile on another thread sees it. Program only gets
/// and sets.
class CacheInPython final : public BareCodeCache {
public:
  explicit CacheInPython(nb::handle Cache) : Cache(Cache) {}

  std::optional<std::string> get(std::string_view Key) override {
    std::optional<std::string> Found;
    callOnWaitingThread([&] {
      if (nb::object Value = Cache.attr("get")(toBytes(Key)); !Value.is_none())
        Found = toString(nb::bytes(Value));
    });
    return Found;
  }
  void set(std::string_view Key, std::string_view Value) override {
    callOnWaitingThread([&] { Cache[toBytes(Key)] = toBytes(Value); });
    Missed = true;
  }
  void erase(std::string_view) override { refuse(); }
  size_t size() override { refuse(); }
  void clear() override { refuse(); }

  bool Missed = false;

private:
  [[noreturn]] static void refuse() {
    throw Error(ErrorKind::Runtime, "a compile only reads and writes entries");
  }

  nb::handle Cache;
};

/// Gives the code, and whether the back end ran.
nb::tuple compile(const Shared<Program> &Self, int Target,
                  const Names &Expressions, nb::handle Cache,
                  const nb::bytes &ExtraDigest) {
  auto Entries =
      Cache.is_none() ? nullptr : std::make_shared<CacheInPython>(Cache);
  ObjectCode Made = interruptibly([=, Digest = toString(ExtraDigest)] {
    auto Kind = static_cast<ObjectKind>(Target);
    return Entries ? Self.Object->compile(Kind, Expressions, *Entries, Digest)
                   : Self.Object->compile(Kind, Expressions);
  });
  return nb::make_tuple(Made, !Entries || Entries->Missed);
}

PythonKernel getKernel(const ObjectCode &Code, const std::string &Name) {
  Kernel Loaded = interruptibly([=] { return Code.getKernel(Name); });
  const auto &Sizes = detail::Untyped::parameterSizes(Loaded);
  if (!Sizes)
    throw Error(ErrorKind::Runtime,
                "the driver cannot tell the parameters of " + Name +
                    "; update it to one for CUDA 12.4 or later");
  Prototype Callee{Name, Typing::Inferred, Reach::Device, {}};
  for (size_t Size : *Sizes)
    Callee.Parameters.emplace_back().Type.Size = Size;
  return {std::move(Callee), [Loaded] { return Loaded; }};
}

/// What Program and Linker have in common. Each call may wait for a compile.
template <typename T>
nb::class_<Shared<T>> bindBackend(nb::module_ &Native, const char *Name) {
  const nb::call_guard<ReleasedGil> Waits;
  return nb::class_<Shared<T>>(Native, Name)
      .def(
          "backend",
          [](const Shared<T> &Self) {
            return static_cast<int>(Self.Object->backend());
          },
          Waits)
      .def(
          "handle",
          [](const Shared<T> &Self) {
            return reinterpret_cast<uintptr_t>(Self.Object->handle());
          },
          Waits)
      .def("close", [](const Shared<T> &Self) { Self.Object->close(); }, Waits);
}

void bindObjectCode(nb::module_ &Native) {
  nb::class_<ObjectCode>(Native, "ObjectCode")
      .def_static("from_bytes",
                  [](int Kind, const nb::bytes &Code, const std::string &Name,
                     const SymbolMap &Symbols) {
                    return ObjectCode(static_cast<ObjectKind>(Kind),
                                      toString(Code), Name, Symbols);
                  })
      .def_static("from_file",
                  [](int Kind, const nb::bytes &Path, const std::string &Name,
                     const SymbolMap &Symbols) {
                    return ObjectCode::fromFile(static_cast<ObjectKind>(Kind),
                                                toString(Path), Name, Symbols);
                  })
      .def("code", [](const ObjectCode &Self) { return toBytes(Self.code()); })
      .def("log", [](const ObjectCode &Self) { return toText(Self.log()); })
      .def("name", &ObjectCode::name)
      .def("symbols", &ObjectCode::symbols)
      .def("handle",
           [](const ObjectCode &Self) {
             return reinterpret_cast<uintptr_t>(
                 interruptibly([Self] { return Self.handle(); }));
           })
      .def("kernel", getKernel);
}

void bindProgram(nb::module_ &Native) {
  using namespace nb::literals;
  bindBackend<Program>(Native, "Program")
      .def_static("create",
                  [](const nb::bytes &Code, int Kind, const nb::dict &Options) {
                    return Shared<Program>{std::make_shared<Program>(
                        toString(Code), static_cast<SourceKind>(Kind),
                        toProgramOptions(Options))};
                  })
      .def("compile", compile, "target"_a, "expressions"_a, "cache"_a.none(),
           "digest"_a)
      .def("pch_status", [](const Shared<Program> &Self) {
        auto Status = withoutGil([&] { return Self.Object->pchStatus(); });
        return Status ? std::optional(static_cast<int>(*Status)) : std::nullopt;
      });
  Native.def("program_flags", [](const nb::dict &Options, int For) {
    return toProgramOptions(Options).flags(static_cast<Backend>(For));
  });
  Native.def("program_key",
             [](const nb::bytes &Code, int Kind, const nb::dict &Options,
                int Target, const Names &Expressions,
                const nb::bytes &ExtraDigest) {
               return toBytes(makeProgramCacheKey(
                   toString(Code), static_cast<SourceKind>(Kind),
                   toProgramOptions(Options), static_cast<ObjectKind>(Target),
                   Expressions, toString(ExtraDigest)));
             });
}

void bindLinker(nb::module_ &Native) {
  bindBackend<Linker>(Native, "Linker")
      .def_static(
          "create",
          [](const std::vector<ObjectCode> &Inputs, const nb::dict &Options) {
            return Shared<Linker>{
                std::make_shared<Linker>(Inputs, toLinkerOptions(Options))};
          })
      .def("link",
           [](const Shared<Linker> &Self, int Target) {
             return interruptibly([=] {
               return Self.Object->link(static_cast<ObjectKind>(Target));
             });
           })
      .def("log", [](const Shared<Linker> &Self, bool Errors) {
        return toText(withoutGil([&] {
          return Errors ? Self.Object->errorLog() : Self.Object->infoLog();
        }));
      });
  Native.def("linker_flags", [](const nb::dict &Options) {
    return toLinkerOptions(Options).flags();
  });
}

std::string_view view(const nb::bytes &Bytes) {
  return {Bytes.c_str(), Bytes.size()};
}

void bindCaches(nb::module_ &Native) {
  using namespace nb::literals;
  using Cache = Shared<ProgramCache>;
  const nb::call_guard<ReleasedGil> Waits;
  nb::class_<Cache>(Native, "Cache")
      .def_static(
          "in_memory",
          [](std::optional<int64_t> MaxBytes) {
            return Cache{std::make_shared<MemoryProgramCache>(MaxBytes)};
          },
          "max_bytes"_a.none())
      .def_static(
          "in_folder",
          [](const nb::bytes &Folder, std::optional<int64_t> MaxBytes) {
            return Cache{
                std::make_shared<FileProgramCache>(toString(Folder), MaxBytes)};
          },
          "folder"_a, "max_bytes"_a.none())
      .def("at",
           [](const Cache &Self, const nb::bytes &Key) {
             return toBytes(withoutGil(
                 [&, Name = view(Key)] { return Self.Object->at(Name); }));
           })
      .def("set",
           [](const Cache &Self, const nb::bytes &Key, const nb::bytes &Value) {
             withoutGil([&, Name = view(Key), Bytes = view(Value)] {
               Self.Object->set(Name, Bytes);
             });
           })
      .def("erase",
           [](const Cache &Self, const nb::bytes &Key) {
             withoutGil([&, Name = view(Key)] { Self.Object->erase(Name); });
           })
      .def(
          "size", [](const Cache &Self) { return Self.Object->size(); }, Waits)
      .def(
          "clear", [](const Cache &Self) { Self.Object->clear(); }, Waits)
      .def("close", [](const Cache &Self) { Self.Object->close(); }, Waits);
}

} // namespace

void bindPrograms(nb::module_ &Native) {
  bindObjectCode(Native);
  bindProgram(Native);
  bindLinker(Native);
  bindCaches(Native);
}

} // namespace proteus::python
