#pragma once

// Lets the caller of a long command ask it to stop, as Ctrl-C does in Python.

#include <atomic>
#include <exception>

namespace ringside {

struct Interrupted : std::exception {};

/// The flag of the command that this thread works for; null where nobody can stop it.
inline thread_local const std::atomic<bool>* stop_flag = nullptr;

[[nodiscard]] inline bool is_asked_to_stop() { return stop_flag != nullptr && stop_flag->load(); }

inline void stop_if_asked() {
  if (is_asked_to_stop()) throw Interrupted{};
}

}  // namespace ringside
