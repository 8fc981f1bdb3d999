#include "Runtime.h"

#include "format/Version.h"

#include <pthread.h>

namespace proteus {
namespace {

constinit Once<Runtime *> Instance;

} // namespace

Runtime::Runtime(std::vector<std::string> Warnings)
    : Opts(readOptions(Warnings)), Messages(Opts.Strict, Opts.Debug),
      Cache(Opts, Messages), Trace(Opts), Calls(Opts, Messages),
      Builder(Opts, Messages, Cache, Trace,
              [this]() -> const Expected<Toolkit> & { return toolkit(); }),
      Workers(Opts, Messages, Cache), Enabled(!Opts.Disable) {
  for (const std::string &Warning : Warnings)
    Messages.warn(Warning, Warning);
  pthread_atfork(nullptr, nullptr, [] {
    if (Runtime *Parts = existing())
      Parts->report().resetCounts();
  });
}

Runtime &Runtime::get() {
  return *Instance.get([] { return new Runtime({}); });
}

Runtime *Runtime::existing() {
  Runtime **Made = Instance.peek();
  return Made ? *Made : nullptr;
}

const Expected<Toolkit> &Runtime::toolkit() {
  return FoundToolkit.get([&] {
    Expected<Toolkit> Found = resolveToolkit(PROTEUS_CUDA_MAJOR);
    if (Found)
      Messages.debug("using libdevice " + Found->Libdevice);
    return Found;
  });
}

const TunedKernels &Runtime::tunedKernels() {
  return Tuned.get([&] { return TunedKernels(Opts, Messages); });
}

std::optional<Payload> Runtime::readPayload(uint32_t AbiVersion,
                                            std::string_view Bytes) {
  std::optional<Payload> P;
  if (AbiVersion == abi::Version)
    P = decodePayload(Bytes);
  if (!P)
    Messages.fail("payload",
                  std::string("the IR of an annotated function is damaged, or "
                              "is not for Proteus ") +
                      version() + "; build the program again with this plugin",
                  FallingBack);
  return P;
}

FunctionRecord &Runtime::recordFor(const Payload &P) {
  return Calls.record(P.Name, P.Kind == PayloadKind::Host ? "host" : "kernel",
                      toHex(P.Digest));
}

void Runtime::finish() {
  Workers.handOver();
  Calls.finish();
  if (Status Written = Trace.write(); !Written)
    Messages.warn("trace",
                  Written.message() +
                      "; set PROTEUS_TIME_TRACE_FILE to a writable file");
}

} // namespace proteus
