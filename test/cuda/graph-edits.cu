// After a node is edited, nothing that was assumed of its old values, block or
// pointers still holds.
//
// REQUIRES: gpu
// RUN: %cuda -O2 %s %cuda_link -o program
// RUN: %run ./program | FileCheck %s

#include "Inputs/Graph.h"

__global__ JIT(1) void spread(int Count, const int *In, int *Out, int *Facts) {
  if (threadIdx.x != blockDim.x - 1)
    return;
  for (int I = 0; I < Count; ++I)
    Out[I] = *In + 1;
  Facts[0] = blockDim.x;
  Facts[1] = FOLDED(Count);
}

__global__ void unannotated() {}

/// A captured launch on separate, aligned buffers, and what edits it.
struct Captured {
  int Count = 4;
  int *In = holding({10, 0, 0, 0, 0, 0, 0, 0}), *Out = zeros(16),
      *Facts = zeros(2);
  unsigned Block = 32;
  void *Args[4] = {&Count, &In, &Out, &Facts};
  cudaGraph_t Graph = record();
  cudaGraphNode_t Node = onlyNode(Graph);

  cudaGraph_t record() const {
    return capture([&](cudaStream_t S) {
      spread<<<1, Block, 0, S>>>(Count, In, Out, Facts);
    });
  }

  cudaKernelNodeParams params() {
    cudaKernelNodeParams Params{};
    OK(cudaGraphKernelNodeGetParams(Node, &Params));
    Params.kernelParams = Args;
    Params.blockDim = Block;
    return Params;
  }

  /// Makes every fact false: the value, the block, and the separate buffers.
  void changeEverything() {
    Count = 6;
    Block = 96;
    Out = In;
  }

  void expectChanged(const char *How) const {
    same(load(In + 5), 12, How, __FILE__, __LINE__);
    same(load(Facts), 96, How, __FILE__, __LINE__);
  }
};

// CHECK: before the edit, folded: 1
static void editOfTheExecutable() {
  Captured C;
  cudaGraphExec_t Exec = instantiate(C.Graph);
  replay(Exec);
  SAME(load(C.Out + 3), 11);
  printf("before the edit, folded: %d\n", load(C.Facts + 1));

  int *Misaligned = ++C.Out;
  cudaKernelNodeParams Params = C.params();
  OK(cudaGraphExecKernelNodeSetParams(Exec, C.Node, &Params));
  replay(Exec);
  SAME(load(Misaligned + 3), 11);

  C.changeEverything();
  Params = C.params();
  OK(cudaGraphExecKernelNodeSetParams(Exec, C.Node, &Params));
  replay(Exec);
  C.expectChanged(__func__);
}

// CHECK: instantiated again, folded: 1
static void editOfTheGraph() {
  Captured C;
  cudaGraphExec_t Old = instantiate(C.Graph);
  int *OldOut = C.Out;
  C.changeEverything();
  cudaKernelNodeParams Params = C.params();
  OK(cudaGraphKernelNodeSetParams(C.Node, &Params));
  replay(Old);
  SAME(load(OldOut + 3), 11);
  replay(instantiate(C.Graph));
  C.expectChanged(__func__);
  printf("instantiated again, folded: %d\n", load(C.Facts + 1));
}

static void updateFromANewCapture() {
  Captured C;
  cudaGraphExec_t Exec = instantiate(C.Graph);
  replay(Exec);
  C.changeEverything();
  cudaGraphExecUpdateResultInfo Result{};
  OK(cudaGraphExecUpdate(Exec, C.record(), &Result));
  SAME(Result.result, cudaGraphExecUpdateSuccess);
  replay(Exec);
  C.expectChanged(__func__);
}

static void editOfAClone() {
  Captured C;
  replay(instantiate(C.Graph));
  cudaGraph_t Clone = nullptr;
  OK(cudaGraphClone(&Clone, C.Graph));
  C.changeEverything();
  cudaKernelNodeParams Params = C.params();
  OK(cudaGraphKernelNodeSetParams(onlyNode(Clone), &Params));
  replay(instantiate(Clone));
  C.expectChanged(__func__);
}

static void disablingANode() {
  Captured C;
  cudaGraphExec_t Exec = instantiate(C.Graph);
  for (unsigned Enabled : {0, 1}) {
    OK(cudaGraphNodeSetEnabled(Exec, C.Node, Enabled));
    replay(Exec);
    SAME(load(C.Out), 11 * Enabled);
  }
}

// Programs find the node to edit by its function.
static void aNodeNamesItsKernel() {
  Captured C;
  instantiate(C.Graph);
  cudaGraph_t Plain =
      capture([](cudaStream_t S) { unannotated<<<1, 1, 0, S>>>(); });
  cudaKernelNodeParams Params{};
  OK(cudaGraphKernelNodeGetParams(onlyNode(Plain), &Params));
  SAME(C.params().func == reinterpret_cast<void *>(spread),
       Params.func == reinterpret_cast<void *>(unannotated));
}

// CHECK: report: spread({{.*}} variants={{[1-9]}}
int main() {
  editOfTheExecutable();
  editOfTheGraph();
  updateFromANewCapture();
  editOfAClone();
  disablingANode();
  aNodeNamesItsKernel();
  return Failed;
}
