// Runs the benchmarks named on the command line, where NAME=VALUE is an option.
// Prints "BENCHMARK FIGURE VALUE" lines, and "BENCHMARK done" after each.

#include "Harness.h"

#include <cstdio>
#include <map>

namespace bench {
namespace {

std::map<std::string, std::string> Options;
std::string Running;

auto &benchmarks() {
  static std::map<std::string, void (*)(Trial &)> All;
  return All;
}

void run(const std::string &Name) {
  Running = Name;
  auto Found = benchmarks().find(Name);
  if (Found == benchmarks().end())
    throw std::runtime_error("no such benchmark in this program");
  Trial Current(Name.c_str());
  Found->second(Current);
  std::printf("%s done\n", Name.c_str());
}

} // namespace

bool addBenchmark(const char *Name, void (*Run)(Trial &)) {
  return benchmarks().emplace(Name, Run).second;
}

std::string option(const std::string &Name, const std::string &Default) {
  auto Found = Options.find(Name);
  return Found == Options.end() ? Default : Found->second;
}

void record(const char *Figure, double Value) {
  std::printf("%s %s %.17g\n", Running.c_str(), Figure, Value);
}

std::string samplePath(const char *Benchmark, size_t Output) {
  return option("samples", ".") + "/" + Benchmark + "." +
         std::to_string(Output);
}

double uniform(unsigned Seed, size_t Index) { return scramble(Seed, Index); }

} // namespace bench

int main(int Count, char **Words) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::vector<std::string> Names;
  for (int I = 1; I < Count; ++I) {
    std::string Word = Words[I];
    if (size_t Equals = Word.find('='); Equals != std::string::npos)
      bench::Options[Word.substr(0, Equals)] = Word.substr(Equals + 1);
    else
      Names.push_back(Word);
  }
  // A fault poisons the CUDA context, so the driver starts a new process for
  // the benchmarks that are left.
  try {
    for (const std::string &Name : Names)
      bench::run(Name);
  } catch (const std::exception &Error) {
    std::fprintf(stderr, "%s\n", Error.what());
    return 1;
  }
}
