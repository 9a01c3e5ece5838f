#pragma once

// Picks the design that best meets a goal, with the Pareto front and a sensitivity analysis of the choice.

#include "capacity/study.hpp"

namespace ringside {

/// `value` is the most speed for the money, and `lean` the least hardware that is about as fast as the fastest.
enum class Aim : std::uint8_t { fastest, cheapest, largest, value, lean };
inline constexpr Names<Aim, 5> aim_names{"goal", {"fastest", "cheapest", "largest", "value", "lean"}};

struct Goal {
  Aim aim = Aim::fastest;
  std::optional<double> least_efficiency;
  std::optional<double> most_days;
  std::optional<Money> most_cost;
};

/// The smallest change of one assumption that changes the advice.
struct Reversal {
  std::string assumption;              ///< "the time of the collectives"
  std::optional<double> factor;        ///< empty for the placement
  std::optional<std::size_t> instead;  ///< empty where no design meets the goal then
};

struct Advice {
  std::optional<std::size_t> best;  ///< empty where no design meets the goal
  std::vector<bool> meets_goal;
  std::vector<bool> on_pareto_front;  ///< no other that fits in memory is as fast for less, or faster for as much
  std::vector<Reversal> reversals;    ///< the slightest first
  /// Other options or GPUs whose 90% ranges overlap that of the best, in what the goal goes by.
  std::vector<std::size_t> tied;
  /// False where the best merely has the most hardware, and nothing says what that costs.
  bool has_trade_off = true;
  bool is_ranked = true;  ///< false for inference, unless two designs or all have a compute time

  [[nodiscard]] bool is_clear() const { return best && has_trade_off && tied.empty(); }
};

[[nodiscard]] Advice advise(const Study& study, const Goal& goal);

/// The designs that differ from one in at most this variation, in the order of its values.
[[nodiscard]] std::vector<std::size_t> neighbours_of(const Study& study, std::size_t design, std::size_t variation);

}  // namespace ringside
