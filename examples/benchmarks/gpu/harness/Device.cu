// Buffers, timing and checking on the GPU. Built once, without Proteus, and
// linked into the programs of all ways.

#include "Harness.h"
#include "Launch.h"
#include "Status.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <sstream>
#include <unistd.h>

namespace bench {

decltype(LaunchFromSource) LaunchFromSource = nullptr;

namespace {

constexpr int TimedLaunches = 21;
constexpr int HostBatches = 151;
/// Few enough that the driver's queue never fills and blocks the host.
constexpr int LaunchesPerBatch = 200;

__global__ void fill(Field Target) {
  for (size_t I = blockIdx.x * blockDim.x + threadIdx.x; I < Target.Count;
       I += gridDim.x * blockDim.x)
    initialize(Target, I);
}

/// Weighs each square by its position, so that a misplaced value shows.
__global__ void addSquares(Field Source, double *Total) {
  double Sum = 0;
  for (size_t I = blockIdx.x * blockDim.x + threadIdx.x; I < Source.Count;
       I += gridDim.x * blockDim.x)
    Sum += element(Source, I) * element(Source, I) * scramble(0, I);
  atomicAdd(Total, Sum);
}

void finish(const char *Doing) {
  require(cudaGetLastError(), Doing);
  require(cudaDeviceSynchronize(), Doing);
}

void reset(const Field &Target) {
  fill<<<1024, 256>>>(Target);
  finish("filling a buffer");
}

std::shared_ptr<void> allocate(size_t Size) {
  void *Data = nullptr;
  require(cudaMalloc(&Data, Size), "allocating a buffer");
  return {Data, cudaFree};
}

template <typename T> T fetch(const void *Array, size_t Index) {
  T Value;
  require(cudaMemcpy(&Value, static_cast<const T *>(Array) + Index, sizeof(T),
                     cudaMemcpyDeviceToHost),
          "reading a result");
  return Value;
}

double hostMilliseconds(const Trial::Action &Work) {
  auto Start = std::chrono::steady_clock::now();
  Work();
  auto Elapsed = std::chrono::steady_clock::now() - Start;
  return std::chrono::duration<double, std::milli>(Elapsed).count();
}

double median(std::vector<double> Values) {
  std::sort(Values.begin(), Values.end());
  return Values[Values.size() / 2];
}

double residentMegabytes() {
  double Mapped = 0, Resident = 0;
  std::ifstream("/proc/self/statm") >> Mapped >> Resident;
  return Resident * sysconf(_SC_PAGESIZE) / 1e6;
}

/// Launches until clocks and adaptive policies have settled. Time is counted
/// at the fastest launch's rate, so that a compile does not count as warm-up.
void settle(const Trial::Action &Launch) {
  int Launches = std::stoi(option("settle_launches", "3"));
  double Milliseconds = std::stod(option("settle_ms", "50"));
  double Fastest = 1e9;
  for (int Done = 0; Done < Launches || Done * Fastest < Milliseconds; ++Done)
    Fastest = std::min(Fastest, hostMilliseconds([&] {
                         Launch();
                         finish("warming up");
                       }));
}

/// The launches are queued back to back, so no host time falls between events.
double deviceMilliseconds(const Trial::Action &Launch) {
  std::vector<std::shared_ptr<CUevent_st>> Events;
  for (int I = 0; I <= TimedLaunches; ++I) {
    cudaEvent_t Event = nullptr;
    require(cudaEventCreate(&Event), "creating an event");
    Events.emplace_back(Event, cudaEventDestroy);
  }
  for (const auto &Event : Events) {
    Launch();
    require(cudaEventRecord(Event.get()), "recording an event");
  }
  finish("timing");
  std::vector<double> Times;
  for (int I = 0; I < TimedLaunches; ++I) {
    float Time = 0;
    require(cudaEventElapsedTime(&Time, Events[I].get(), Events[I + 1].get()),
            "reading an event");
    Times.push_back(Time);
  }
  return median(Times);
}

void recordChecksums(const std::vector<Field> &Outputs) {
  for (size_t I = 0; I < Outputs.size(); ++I) {
    std::shared_ptr<void> Total = allocate(sizeof(double));
    require(cudaMemset(Total.get(), 0, sizeof(double)), "clearing a checksum");
    addSquares<<<256, 256>>>(Outputs[I], static_cast<double *>(Total.get()));
    finish("computing a checksum");
    record(("checksum_" + std::to_string(I)).c_str(),
           fetch<double>(Total.get(), 0));
  }
}

/// Errors are relative to the element plus the mean magnitude of the output,
/// since an element near zero may be the difference of large terms.
void compare(const Field &Output, const std::string &Path, double Tolerance) {
  std::vector<Sample> Samples;
  double Magnitude = 0;
  std::ifstream File(Path);
  for (Sample Next; File >> Next.Index >> Next.Value;) {
    Samples.push_back(Next);
    Magnitude += std::abs(Next.Value);
  }
  if (Samples.empty())
    throw std::runtime_error("no reference values in " + Path);
  Magnitude /= Samples.size();

  for (auto [Index, Wanted] : Samples) {
    double Got = Output.IsDouble ? fetch<double>(Output.Data, Index)
                                 : fetch<float>(Output.Data, Index);
    if (std::abs(Got - Wanted) <= Tolerance * (std::abs(Wanted) + Magnitude))
      continue;
    std::ostringstream Message;
    Message.precision(17);
    Message << "wrong result: element " << Index << " is " << Got << ", but "
            << Wanted << " in " << Path;
    throw std::runtime_error(Message.str());
  }
}

double batchMicroseconds(const Trial::Action &Launch) {
  double Time = hostMilliseconds([&] {
    for (int I = 0; I < LaunchesPerBatch; ++I)
      Launch();
  });
  finish("timing launches");
  return Time * 1000 / LaunchesPerBatch;
}

} // namespace

Field Trial::field(size_t Count, size_t Size, double Low, double High) {
  Buffers.push_back(allocate(Count * Size));
  Field Made{Buffers.back().get(),     Count, Size == sizeof(double),
             unsigned(Buffers.size()), Low,   High};
  reset(Made);
  return Made;
}

void *Trial::copy(const void *Bytes, size_t Size) {
  Buffers.push_back(allocate(Size));
  require(cudaMemcpy(Buffers.back().get(), Bytes, Size, cudaMemcpyHostToDevice),
          "copying a table");
  return Buffers.back().get();
}

void Trial::measure(double Tolerance, const Action &Launch) {
  finish("setting up");
  record("first_launch_ms", hostMilliseconds(Launch));
  finish("the first launch");
  record("resident_mb", residentMegabytes());
  settle(Launch);
  record("ms", deviceMilliseconds(Launch));

  // The check comes last, so that it sees the code that was timed.
  std::for_each(Outputs.begin(), Outputs.end(), reset);
  Launch();
  finish("the checked launch");
  for (size_t I = 0; I < Outputs.size(); ++I)
    compare(Outputs[I], samplePath(Name, I), Tolerance);
  recordChecksums(Outputs);
  record("tolerance", Tolerance);
}

void Trial::loop(const std::function<void(int)> &Step) {
  int Steps = std::stoi(option("steps", "0"));
  double Milliseconds = 1000 * std::stod(option("seconds", "0"));
  int Done = 0;
  double Elapsed = 0;
  while (Done < Steps || Elapsed < Milliseconds)
    Elapsed += hostMilliseconds([&] {
      Step(Done++);
      finish("a step");
    });
  record("steps", Done);
  record("loop_ms", Elapsed);
  recordChecksums(Outputs);
}

void Trial::compareHostTime(const Action &Plain, const Action &Other) {
  batchMicroseconds(Plain);
  settle(Other);
  std::vector<double> PlainTimes, OtherTimes, Ratios;
  for (int I = 0; I < HostBatches; ++I) {
    if (I % 2)
      PlainTimes.push_back(batchMicroseconds(Plain));
    OtherTimes.push_back(batchMicroseconds(Other));
    if (I % 2 == 0)
      PlainTimes.push_back(batchMicroseconds(Plain));
    Ratios.push_back(OtherTimes.back() / PlainTimes.back());
  }
  record("plain_us", median(PlainTimes));
  record("other_us", median(OtherTimes));
  record("ratio", median(Ratios));
}

} // namespace bench
