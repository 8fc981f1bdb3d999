#ifndef PROTEUS_TEST_GRAPH_H
#define PROTEUS_TEST_GRAPH_H

#include "Gpu.h"

template <typename Work>
cudaGraph_t capture(Work Enqueue,
                    cudaStreamCaptureMode Mode = cudaStreamCaptureModeGlobal) {
  cudaStream_t Stream = newStream();
  cudaGraph_t Graph = nullptr;
  OK(cudaStreamBeginCapture(Stream, Mode));
  Enqueue(Stream);
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaStreamDestroy(Stream));
  return Graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t Graph) {
  cudaGraphExec_t Exec = nullptr;
  OK(cudaGraphInstantiate(&Exec, Graph, 0));
  return Exec;
}

inline void replay(cudaGraphExec_t Exec) {
  OK(cudaGraphLaunch(Exec, nullptr));
  OK(cudaDeviceSynchronize());
}

inline cudaGraphNode_t onlyNode(cudaGraph_t Graph) {
  cudaGraphNode_t Node = nullptr;
  size_t Count = 0;
  OK(cudaGraphGetNodes(Graph, nullptr, &Count));
  EXPECT(Count == 1);
  OK(cudaGraphGetNodes(Graph, &Node, &Count));
  return Node;
}

#endif
