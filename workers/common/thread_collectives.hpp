#pragma once

// Barrier, maximum and gather over all threads of all processes, to coordinate the measurement.

#include <barrier>
#include <functional>
#include <span>
#include <vector>

namespace ringside {

/// Every thread must make the same calls. Thread 0 is the main thread.
class ThreadCollectives {
 public:
  /// `heartbeat` is called after each operation, as the watchdog's heartbeat.
  ThreadCollectives(int threads, std::function<void()> heartbeat);

  void barrier(int thread);
  [[nodiscard]] double maximum(int thread, double own);
  /// A row for each thread of each process in order, at thread 0 of process 0 only. Rows are equally long.
  [[nodiscard]] std::vector<std::vector<double>> gather(int thread, std::vector<double> own);

 private:
  /// Thread 0 runs `action` while the others wait, since only the main thread may call MPI.
  template <class Action>
  void on_main_thread(int thread, Action action);

  std::barrier<> gate_;
  std::function<void()> heartbeat_;
  std::vector<std::vector<double>> rows_;
  double maximum_ = 0;
};

}  // namespace ringside
