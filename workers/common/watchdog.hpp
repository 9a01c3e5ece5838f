#pragma once

// A watchdog thread, the only way out of a hung MPI call or NCCL initialisation.

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "core/units.hpp"

namespace ringside {

/// Calls `on_hang` from its own thread once `beat` has not been called for `timeout`.
class Watchdog {
 public:
  Watchdog(std::optional<Seconds> timeout, std::function<void()> on_hang) {
    if (!timeout) return;
    // Checks in each timeout. A judgement: few, so as not to disturb the timing; it fires up to one check late.
    constexpr int checks = 8;
    thread_ = std::jthread{[this, pause = *timeout / checks, act = std::move(on_hang)](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock{mutex};
      std::condition_variable_any sleeper;
      for (int silent = 0; silent < checks; silent = alive_.exchange(false) ? 0 : silent + 1) {
        sleeper.wait_for(lock, stop, std::chrono::duration<double>{pause.value()}, [] { return false; });
        if (stop.stop_requested()) return;
      }
      act();
    }};
  }

  void beat() { alive_.store(true, std::memory_order_relaxed); }

 private:
  std::atomic<bool> alive_ = false;
  std::jthread thread_;
};

}  // namespace ringside
