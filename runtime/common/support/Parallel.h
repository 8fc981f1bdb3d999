#ifndef PROTEUS_SUPPORT_PARALLEL_H
#define PROTEUS_SUPPORT_PARALLEL_H

#include <functional>
#include <vector>

namespace proteus {

/// False if the program has an operator new of its own, which may have no lock.
/// The functions below then start no thread.
bool mayStartThreads();

/// Starts \p Tasks in their order, on this thread and as many others as make
/// \p Threads, and waits for all. An exception of a task comes out here.
void runInParallel(const std::vector<std::function<void()>> &Tasks,
                   size_t Threads);

/// Runs \p Task on a thread that nobody waits for, and that takes no signals.
/// False if no thread could be started.
bool runDetached(std::function<void()> Task);

} // namespace proteus

#endif
