// Which geometries the tuner is offered, for made-up kernels on 100
// multiprocessors.

#include "policy/Geometries.h"
#include "Expect.h"

using namespace proteus;

namespace {

std::string offered(const ThreadTraits &Traits, Extent Grid, Extent Block) {
  std::string Names;
  for (const Geometry &Next : proposeGeometries(Traits, Grid, Block, 100)) {
    EXPECT(parseGeometry(toString(Next)) == Next);
    Names += (Names.empty() ? "" : " ") + toString(Next);
  }
  fprintf(stderr, "offered: %s\n", Names.c_str());
  return Names;
}

} // namespace

int main() {
  ThreadTraits Kernel{
      .Independent = {Unit::Thread}, .Instructions = 10, .ContiguousBytes = 2};
  EXPECT(offered(Kernel, {8, 1, 1}, {256, 1, 1}) == "32");
  EXPECT(offered(Kernel, {9000, 1, 1}, {256, 1, 1}) == "128/8 128/4s 128/4");

  Kernel.ContiguousBytes = 4;
  Kernel.HasLoops = true;
  Kernel.SharesLoads = {true, true, false};
  EXPECT(offered(Kernel, {128, 128, 1}, {16, 16, 1}).starts_with("16x8/4x4 "));
  Kernel.LoopsDiverge = {true, false, false};
  EXPECT(offered(Kernel, {9000, 1, 1}, {4, 1, 1}) == "128 32");
  EXPECT(offered(Kernel, {8, 1, 1}, {100, 1, 1}) == "32 8");

  Kernel.Independent = {Unit::Warp};
  EXPECT(offered(Kernel, {8, 1, 1}, {256, 1, 1}) == "32");
  EXPECT(offered(Kernel, {8, 1, 1}, {100, 1, 1}).empty());
  Kernel.Independent = {Unit::Block};
  EXPECT(offered(Kernel, {9000, 1, 1}, {8, 1, 1}) == "128 32");
  EXPECT(offered(Kernel, {9000, 1, 1}, {64, 1, 1}).empty());
  Kernel.Independent.UsesLanes = true;
  EXPECT(offered(Kernel, {9000, 1, 1}, {8, 1, 1}).empty());
  EXPECT(offered(Kernel, {9000, 1, 1}, {32, 1, 1}) == "128");
  EXPECT(offered(Kernel, {8, 1, 1}, {256, 1, 1}).empty());

  for (const char *Text : {"", "0", "32x", "2048", "32x64", "32/", "32/65",
                           "32s", "1x1x1x1", "-1", "99999999999"})
    EXPECT(!parseGeometry(Text));
}
