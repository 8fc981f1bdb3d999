// Why a call runs ahead-of-time code, where the runtime decides that. Payloads
// and compiles bring reasons of their own.

#ifndef PROTEUS_FORMAT_REASONS_H
#define PROTEUS_FORMAT_REASONS_H

#include <string_view>

namespace proteus::reason {

inline constexpr std::string_view Disabled = "disabled";
inline constexpr std::string_view VariantLimit = "variant limit reached";
inline constexpr std::string_view Pending = "compile pending";
inline constexpr std::string_view GpuBusy = "GPU too busy to load";
inline constexpr std::string_view CompileFailed = "compilation failed";
inline constexpr std::string_view CompileTooLong = "compile time limit reached";
inline constexpr std::string_view CompileTooLarge =
    "compile memory limit reached";
inline constexpr std::string_view LoadFailed = "loading failed";
inline constexpr std::string_view NeedsStack = "variant needs more stack";
inline constexpr std::string_view QueueFull = "too much queued to add a copy";
inline constexpr std::string_view ArrayTooLarge = "array too large";
inline constexpr std::string_view ArrayUnreadable = "array cannot be read";
inline constexpr std::string_view LaunchRefused = "launch refused";
inline constexpr std::string_view TooSmall = "too small to repay a dispatch";
inline constexpr std::string_view TooShort = "launches too short to plan";
inline constexpr std::string_view NotHot = "not hot enough";
inline constexpr std::string_view TuningTrial = "tuning trial";
inline constexpr std::string_view Reference = "timed for the report";
inline constexpr std::string_view TunedOut = "ahead-of-time code is faster";

} // namespace proteus::reason

#endif
