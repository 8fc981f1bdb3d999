// Times the program's own launches with events, and never waits for one.

#ifndef PROTEUS_LAUNCH_STOPWATCH_H
#define PROTEUS_LAUNCH_STOPWATCH_H

#include "launch/Original.h"

#include <functional>

namespace proteus {

/// Like submit, and tells whether that succeeded. A later call, or the exit,
/// gives \p Done the milliseconds; less than zero if they were not measured.
bool submitTimed(const Original &Aot, CUfunction Function, const Launch &L,
                 std::function<void(double)> Done);

/// Hands out the times of the current context's launches that have finished.
void collectTimes();

/// Runs \p Save at exit, after the last times have been handed out.
void saveAtExit(std::function<void()> Save);

} // namespace proteus

#endif
