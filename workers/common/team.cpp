#include "workers/common/team.hpp"

#include <algorithm>

#include "workers/common/world.hpp"

namespace ringside {

Team::Team(int threads, std::function<void()> on_meeting)
    : gate_{threads}, on_meeting_{std::move(on_meeting)}, rows_(threads) {}

template <class Action>
void Team::meet(int thread, Action action) {
  if (rows_.size() > 1) gate_.arrive_and_wait();
  if (thread == 0) {
    action();
    on_meeting_();
  }
  if (rows_.size() > 1) gate_.arrive_and_wait();
}

void Team::barrier(int thread) { meet(thread, world::barrier); }

double Team::maximum(int thread, double own) {
  rows_[thread] = {own};
  meet(thread, [&] { maximum_ = world::maximum(std::ranges::max(rows_).front()); });
  return maximum_;
}

std::vector<std::vector<double>> Team::gather(int thread, std::vector<double> own) {
  const auto length = std::ssize(own);
  rows_[thread] = std::move(own);
  std::vector<std::vector<double>> all;
  meet(thread, [&] {
    std::vector<double> flat;
    for (const auto& row : rows_) flat.insert(flat.end(), row.begin(), row.end());
    flat = world::gather(flat);
    for (auto first = flat.begin(); first != flat.end(); first += length) all.emplace_back(first, first + length);
  });
  return all;
}

}  // namespace ringside
