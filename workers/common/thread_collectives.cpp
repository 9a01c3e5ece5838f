#include "workers/common/thread_collectives.hpp"

#include <algorithm>

#include "workers/common/world.hpp"

namespace ringside {

ThreadCollectives::ThreadCollectives(int threads, std::function<void()> heartbeat)
    : gate_{threads}, heartbeat_{std::move(heartbeat)}, rows_(threads) {}

template <class Action>
void ThreadCollectives::on_main_thread(int thread, Action action) {
  if (rows_.size() > 1) gate_.arrive_and_wait();
  if (thread == 0) {
    action();
    heartbeat_();
  }
  if (rows_.size() > 1) gate_.arrive_and_wait();
}

void ThreadCollectives::barrier(int thread) { on_main_thread(thread, world::barrier); }

double ThreadCollectives::maximum(int thread, double own) {
  rows_[thread] = {own};
  on_main_thread(thread, [&] { maximum_ = world::maximum(std::ranges::max(rows_).front()); });
  return maximum_;
}

std::vector<std::vector<double>> ThreadCollectives::gather(int thread, std::vector<double> own) {
  const auto length = std::ssize(own);
  rows_[thread] = std::move(own);
  std::vector<std::vector<double>> all;
  on_main_thread(thread, [&] {
    std::vector<double> flat;
    for (const auto& row : rows_) flat.insert(flat.end(), row.begin(), row.end());
    flat = world::gather(flat);
    for (auto first = flat.begin(); first != flat.end(); first += length) all.emplace_back(first, first + length);
  });
  return all;
}

}  // namespace ringside
