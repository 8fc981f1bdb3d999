#include "tool/ReportTimes.h"

#include "support/Text.h"
#include "tool/Table.h"

#include <algorithm>
#include <cmath>

namespace proteus::tool {
namespace {

constexpr double ChartWidth = 30;

/// The longer of what the kernel took and what the original would have.
double extentMs(const FunctionSummary &Kernel) {
  return Kernel.GpuMs + std::max(Kernel.SavedMs, 0.0);
}

std::string bar(const FunctionSummary &Kernel, double Longest) {
  auto Cells = [&](double Milliseconds) {
    return static_cast<size_t>(
        std::lround(std::max(Milliseconds, 0.0) / Longest * ChartWidth));
  };
  std::string Bar(Cells(Kernel.GpuMs + std::min(Kernel.SavedMs, 0.0)), '#');
  Bar.resize(Cells(extentMs(Kernel)), Kernel.SavedMs < 0 ? '!' : '.');
  return Bar;
}

std::string milliseconds(double Time) { return formatFixed(Time, 1) + " ms"; }

} // namespace

std::string formatTimes(std::vector<FunctionSummary> Functions) {
  FunctionSummary All;
  for (const FunctionSummary &Function : Functions)
    All.add(Function);
  if (All.GpuMs == 0)
    return "";
  std::erase_if(Functions, [](const auto &F) { return F.GpuMs == 0; });
  std::ranges::sort(Functions, std::greater(), extentMs);

  Table Rows{
      {"KERNEL", "GPU MS", "GAIN", "SAVED MS", "# RAN  . SAVED  ! LOST"}};
  for (const FunctionSummary &Kernel : Functions) {
    bool Compared = Kernel.gain() != 0;
    Rows.push_back({Kernel.ShownName, formatFixed(Kernel.GpuMs, 1),
                    Compared ? formatFixed(Kernel.gain(), 2) + "x" : "-",
                    Compared ? formatFixed(Kernel.SavedMs, 1) : "-",
                    bar(Kernel, extentMs(Functions.front()))});
  }
  return "\n" + formatTable(Rows, "lrrrl") + "\nSaved " +
         milliseconds(All.SavedMs) + " on the GPU. Spent " +
         milliseconds(All.LoadMs) + " loading, " + milliseconds(All.TrialsMs) +
         " on trials and " + milliseconds(All.CompileMs) +
         " compiling; the host was held back for " + milliseconds(All.WaitMs) +
         ".\n";
}

} // namespace proteus::tool
