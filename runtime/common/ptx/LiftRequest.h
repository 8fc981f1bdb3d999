// Asks the compiler to make a payload from a kernel's PTX.

#ifndef PROTEUS_PTX_LIFTREQUEST_H
#define PROTEUS_PTX_LIFTREQUEST_H

#include "format/Request.h"
#include "format/Wire.h"
#include "ptx/FatBinary.h"
#include "support/Digest.h"

#include <utility>

namespace proteus::ptx {

/// Encoded, this is the Source of a request of the kind Lift.
struct KernelSource {
  Source From;
  std::string_view Symbol; ///< Mangled.

  static void fields(auto &S, auto &Visit) { Visit(S.From, S.Symbol); }
};

inline Digest digestOf(const Source &From) {
  Source Rest = From;
  std::vector<Digest> Texts;
  Texts.reserve(Rest.Modules.size());
  for (Entry &Module : Rest.Modules)
    Texts.push_back(sha256(std::exchange(Module.Stored, {})));
  return sha256(wire::encode(Rest, Texts));
}

/// Has the key of liftRequest(), but no PTX. \p Id is the digest of \p From.
inline CompileRequest liftKey(const Source &From, const Digest &Id,
                              std::string_view Symbol) {
  CompileRequest Request;
  Request.Kind = RequestKind::Lift;
  Request.SourceDigest = toHex(Id).append(Symbol);
  Request.Target = From.Modules.front().Target.name();
  return Request;
}

/// The request holds a copy of the PTX, which stays compressed. The Object of
/// its artifact is always an encoded Payload, which says in Declined why a
/// kernel cannot be lifted. The payload's Bound names variables of the module,
/// and it has no Table.
inline CompileRequest liftRequest(const Source &From, const Digest &Id,
                                  std::string_view Symbol) {
  CompileRequest Request = liftKey(From, Id, Symbol);
  Request.Source = wire::encode(KernelSource{From, Symbol});
  return Request;
}

/// The Source of that request, where \p Encoded is the encoding of a Source.
inline std::string kernelSource(std::string_view Encoded,
                                std::string_view Symbol) {
  const std::string Name = wire::encode(Symbol);
  std::string Whole;
  Whole.reserve(Encoded.size() + Name.size());
  return std::move(Whole.append(Encoded).append(Name));
}

} // namespace proteus::ptx

#endif
