// The application may call the runtime on a fiber or on a thread with 16 KiB of
// stack, which is too little to read the cache, compile or load code. Such work
// runs on the same thread, but on a stack that the runtime owns.

#ifndef PROTEUS_SUPPORT_OWNSTACK_H
#define PROTEUS_SUPPORT_OWNSTACK_H

#include <optional>
#include <type_traits>

namespace proteus {

/// Calls \p Work with \p Data. Exceptions pass through. A thread keeps its
/// stacks until it ends, so only its first calls make system calls.
void callOnOwnStack(void (*Work)(void *), void *Data);

template <typename Work> auto onOwnStack(Work Run) -> decltype(Run()) {
  if constexpr (std::is_void_v<decltype(Run())>) {
    callOnOwnStack([](void *Data) { (*static_cast<Work *>(Data))(); }, &Run);
  } else {
    std::optional<decltype(Run())> Result;
    onOwnStack([&] { Result.emplace(Run()); });
    return std::move(*Result); // NOLINT(bugprone-unchecked-optional-access)
  }
}

} // namespace proteus

#endif
