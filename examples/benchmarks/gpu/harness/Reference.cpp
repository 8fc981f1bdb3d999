// The reference: runs a kernel's own text on the CPU, for a sample of its
// blocks, and saves some of the elements that they wrote.

#include "Emulation.h"
#include "Harness.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace bench {
namespace {

constexpr size_t SampledBlocks = 12;
constexpr size_t SamplesPerOutput = 1024;

bool RunEveryBlock = false;

void runBlock(size_t Index, const std::function<void()> &Thread) {
  blockIdx = dim3(Index % gridDim.x, Index / gridDim.x % gridDim.y,
                  Index / gridDim.x / gridDim.y);
  for (unsigned Z = 0; Z < blockDim.z; ++Z)
    for (unsigned Y = 0; Y < blockDim.y; ++Y)
      for (unsigned X = 0; X < blockDim.x; ++X) {
        threadIdx = dim3(X, Y, Z);
        Thread();
      }
}

/// Finds the elements of \p Output that no longer hold their first value.
std::vector<Sample> changedElements(const Field &Output) {
  std::vector<Sample> Changed;
  for (size_t I = 0; I < Output.Count; ++I) {
    double Value = element(Output, I);
    initialize(Output, I);
    if (!std::isfinite(Value))
      throw std::runtime_error("the reference result is not finite");
    if (Value != element(Output, I))
      Changed.push_back({I, Value});
  }
  if (Changed.empty())
    throw std::runtime_error("the reference left an output unchanged");
  return Changed;
}

void saveSamples(const std::vector<Sample> &All, const std::string &Path) {
  std::ofstream File(Path);
  File.precision(17);
  size_t Count = std::min(All.size(), SamplesPerOutput);
  for (size_t I = 1; I <= Count; ++I) {
    const Sample &Chosen = All[I * All.size() / Count - 1];
    File << Chosen.Index << ' ' << Chosen.Value << '\n';
  }
  if (!File.flush())
    throw std::runtime_error("cannot write " + Path);
}

std::shared_ptr<void> allocate(size_t Size) {
  std::shared_ptr<void> Buffer(std::malloc(Size), std::free);
  if (!Buffer)
    throw std::bad_alloc();
  return Buffer;
}

} // namespace

void emulate(dim3 Grid, dim3 Block, const std::function<void()> &Thread) {
  gridDim = Grid;
  blockDim = Block;
  size_t Blocks = size_t{Grid.x} * Grid.y * Grid.z;
  size_t Count = RunEveryBlock ? Blocks : std::min(Blocks, SampledBlocks);
  // The first and the last block are among them: bounds checks are there.
  for (size_t I = 0; I < Count; ++I)
    runBlock(I ? I * (Blocks - 1) / (Count - 1) : 0, Thread);
}

Field Trial::field(size_t Count, size_t Size, double Low, double High) {
  Buffers.push_back(allocate(Count * Size));
  Field Made{Buffers.back().get(),     Count, Size == sizeof(double),
             unsigned(Buffers.size()), Low,   High};
  for (size_t I = 0; I < Count; ++I)
    initialize(Made, I);
  return Made;
}

void *Trial::copy(const void *Bytes, size_t Size) {
  Buffers.push_back(allocate(Size));
  return std::memcpy(Buffers.back().get(), Bytes, Size);
}

void Trial::measure(double, const Action &Launch) {
  RunEveryBlock = EveryBlock;
  Launch();
  for (size_t I = 0; I < Outputs.size(); ++I)
    saveSamples(changedElements(Outputs[I]), samplePath(Name, I));
}

} // namespace bench
