#include "launch/Graphs.h"

#include "launch/Registry.h"

namespace proteus {
namespace {

/// The device may edit the arguments of such a node, and not its kernel.
bool isDeviceUpdatable([[maybe_unused]] const Driver &Cuda,
                       [[maybe_unused]] CUgraphNode Node) {
#if CUDA_VERSION >= 12040
  CUlaunchAttributeValue Value{};
  return Cuda.cuGraphKernelNodeGetAttribute(
             Node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &Value) ==
             CUDA_SUCCESS &&
         Value.deviceUpdatableKernelNode.deviceUpdatable;
#else
  return false;
#endif
}

void specializeNode(ServiceSource GetServices, const Driver &Cuda,
                    CUgraphExec Exec, CUgraphNode Node) {
  CUgraphNodeType Type{};
  CUDA_KERNEL_NODE_PARAMS Params{};
  if (Cuda.cuGraphNodeGetType(Node, &Type) != CUDA_SUCCESS ||
      Type != CU_GRAPH_NODE_TYPE_KERNEL ||
      Cuda.cuGraphKernelNodeGetParams(Node, &Params) != CUDA_SUCCESS ||
      Params.extra)
    return;
  if (!Params.func)
    Cuda.cuKernelGetFunction(&Params.func, Params.kern);
  const char *Name = nullptr;
  if (Cuda.cuFuncGetName(&Name, Params.func) != CUDA_SUCCESS)
    return;
  std::vector<const void *> Stubs = stubsNamed(Name);
  if (Stubs.empty() || isDeviceUpdatable(Cuda, Node))
    return;

  GraphNode Target{Exec, Node, Params};
  Launch L;
  L.Grid = {Params.gridDimX, Params.gridDimY, Params.gridDimZ};
  L.Block = {Params.blockDimX, Params.blockDimY, Params.blockDimZ};
  L.Args = Params.kernelParams;
  L.SharedBytes = Params.sharedMemBytes;
  L.Stream = CU_STREAM_PER_THREAD;
  L.InGraph = &Target;
  for (const void *Stub : Stubs)
    if (AnnotatedKernel *Candidate = findKernel(Stub, GetServices);
        Candidate && Candidate->specializeNode(L))
      return;
}

} // namespace

void specializeGraph(ServiceSource GetServices, CUgraphExec Exec,
                     CUgraph Graph) {
  if (!GetServices().enabled() || !Driver::get() ||
      !Driver::get()->cuFuncGetName)
    return;
  const Driver &Cuda = *Driver::get();
  size_t Count = 0;
  Cuda.cuGraphGetNodes(Graph, nullptr, &Count);
  std::vector<CUgraphNode> Nodes(Count);
  if (Count != 0 &&
      Cuda.cuGraphGetNodes(Graph, Nodes.data(), &Count) == CUDA_SUCCESS)
    for (CUgraphNode Node : Nodes)
      specializeNode(GetServices, Cuda, Exec, Node);
}

} // namespace proteus
