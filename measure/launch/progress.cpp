#include "measure/launch/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ostream>

namespace ringside {
namespace {

// Judgements: often enough to look live on a terminal, and rarely enough to keep a batch job's log short.
constexpr Seconds pause_on_terminal{0.2};
constexpr Seconds pause_in_log{10};
constexpr std::string_view clear_line = "\r\x1b[K";

std::size_t points_of(const Benchmark& benchmark) {
  return benchmark.sweep.sizes.size() * benchmark.datatypes.size() * benchmark.reductions.size() * benchmark.cycles;
}

}  // namespace

std::string rough(Seconds time) {
  const double seconds = std::ceil(time.value());
  return seconds < 100 ? fmt::format("{} s", seconds) : fmt::format("{:.0f} min", seconds / 60);
}

std::optional<Seconds> sweep_time_left(const Benchmark& benchmark, std::span<const Seconds> arrivals) {
  if (arrivals.size() < 2) return std::nullopt;
  const auto size_of = [&](std::size_t point) { return benchmark.sweep.sizes[point % benchmark.sweep.sizes.size()]; };
  Seconds quickest = arrivals[1] - arrivals[0];
  for (std::size_t point = 2; point < arrivals.size(); ++point)
    quickest = std::min(quickest, arrivals[point] - arrivals[point - 1]);
  const std::size_t last = arrivals.size() - 1;
  const Seconds growth = arrivals[last] - arrivals[last - 1] - quickest;
  // A judgement: below 1 MiB the differences between points are noise, so they are not scaled up from there.
  const Bytes telling_size = std::max(size_of(last), mebibytes(1));
  Seconds left;
  for (std::size_t point = arrivals.size(); point < points_of(benchmark); ++point)
    left += quickest + growth * (size_of(point) / telling_size);
  if (!benchmark.time_limit) return left;
  return std::min(left, std::max(Seconds{}, *benchmark.time_limit - (arrivals.back() - arrivals.front())));
}

void Progress::expect(std::size_t rounds, std::size_t launches) {
  rounds_ = rounds_done_ + rounds;
  launches_ = launches_done_ + launches;
  in_round_ = {};
}

std::string Progress::prefix(std::size_t launch) const {
  return fmt::format("{}[{}/{}] ", on_terminal_ ? clear_line : "", launch, launches_);
}

void Progress::update(const Test& test, std::span<const Seconds> arrivals) {
  if (since_shown_.elapsed() < (on_terminal_ ? pause_on_terminal : pause_in_log)) return;
  since_shown_ = {};
  const Seconds elapsed = in_round_.elapsed();
  const Seconds usual = time_of_rounds_ / std::max(1.0, static_cast<double>(rounds_done_));
  std::optional<Seconds> whole_round;
  if (const auto left = sweep_time_left(test.benchmark, arrivals)) whole_round = arrivals.back() + *left;
  if (!whole_round && rounds_done_ > 0) whole_round = usual;

  std::string text = prefix(launches_done_ + 1) + test.label();
  if (test.benchmark.collective) text += fmt::format(": {} of {} points", arrivals.size(), points_of(test.benchmark));
  if (whole_round) {
    const Seconds later = (rounds_done_ > 0 ? usual : *whole_round) * static_cast<double>(rounds_ - rounds_done_ - 1);
    text += fmt::format(", about {} left", rough(std::max(Seconds{1}, *whole_round - elapsed) + later));
  }
  err_ << text << (on_terminal_ ? "" : "\n") << std::flush;
}

void Progress::launch_ended(const Test& test, const Observation& run) {
  const Seconds took = in_round_.elapsed();
  const auto done = static_cast<double>(rounds_done_ + 1);
  const Seconds left = (time_of_rounds_ + took) / done * (static_cast<double>(rounds_) - done);
  err_ << fmt::format("{}{}: {} after {}{}\n", prefix(++launches_done_), test.label(), status_names[run.status],
                      rough(took), left > Seconds{} ? fmt::format(", about {} left", rough(left)) : "")
       << std::flush;
  since_shown_ = {};
}

void Progress::round_ended() {
  ++rounds_done_;
  time_of_rounds_ += in_round_.elapsed();
  in_round_ = {};
}

}  // namespace ringside
