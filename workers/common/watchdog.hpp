#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "core/units.hpp"

namespace ringside {

/// Calls `on_hang` from a thread of its own when `beat` was not called for the whole of `patience`. A blocking call of
/// MPI, or NCCL's initialisation, can be ended in no other way.
class Watchdog {
 public:
  Watchdog(std::optional<Seconds> patience, std::function<void()> on_hang) {
    if (!patience) return;
    // It wakes rarely, so as not to disturb the timing, and may therefore be late by one look.
    constexpr int looks = 8;
    thread_ = std::jthread{[this, pause = *patience / looks, act = std::move(on_hang)](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock{mutex};
      std::condition_variable_any sleeper;
      for (int silent = 0; silent < looks; silent = alive_.exchange(false) ? 0 : silent + 1) {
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
