#ifndef PROTEUS_TOOL_PARALLEL_H
#define PROTEUS_TOOL_PARALLEL_H

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace proteus::tool {

/// Starts \p Tasks in their order, on \p Threads threads, and waits for all.
inline void runInParallel(const std::vector<std::function<void()>> &Tasks,
                          size_t Threads) {
  std::atomic<size_t> Next = 0;
  auto Work = [&] {
    for (size_t Index = Next++; Index < Tasks.size(); Index = Next++)
      Tasks[Index]();
  };
  std::vector<std::jthread> Others;
  while (Others.size() + 1 < std::min(Threads, Tasks.size()))
    Others.emplace_back(Work);
  Work();
}

} // namespace proteus::tool

#endif
