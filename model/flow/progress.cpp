#include "model/flow/progress.hpp"

#include <fmt/core.h>

#include <ostream>
#include <utility>

#include "core/interruption.hpp"

namespace ringside {
namespace {

constexpr Seconds between_progress_lines{2};

}  // namespace

bool FlowProgress::is_long() const { return since_start_.elapsed() >= between_progress_lines; }

void FlowProgress::add(std::int64_t transfers) {
  stop_if_asked();
  const std::scoped_lock lock{mutex_};
  done_ += static_cast<double>(transfers);
  if (since_shown_.elapsed() < between_progress_lines || done_ == 0 || done_ >= total_) return;
  since_shown_ = {};
  out_ << std::exchange(held_back_, "")
       << fmt::format("flow engine: {:.0f}% of {:.0f} transfers, about {:.0f} s left\n", 100 * done_ / total_, total_,
                      since_start_.elapsed().value() * (total_ / done_ - 1))
       << std::flush;
}

void FlowProgress::add_result(const std::string& text) {
  const std::scoped_lock lock{mutex_};
  held_back_ += fmt::format("flow engine: {}\n", text);
  if (is_long() && done_ < total_) out_ << std::exchange(held_back_, "") << std::flush;
}

}  // namespace ringside
