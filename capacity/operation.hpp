#pragma once

// What running a cluster for years takes, by the user's figures: power, and time lost to failures and checkpoints.

#include <cmath>

#include "capacity/by_hardware.hpp"

namespace ringside {

/// In the currency of the user's prices.
using Money = Quantity<struct MoneyDimension>;
using Power = Quantity<struct PowerDimension>;

inline constexpr Power kilowatt{1000};
inline constexpr Seconds minute{60};
inline constexpr Seconds hour = 60 * minute;
inline constexpr Seconds full_day = 24 * hour;
inline constexpr Seconds year = 365.25 * full_day;

/// How a training job survives failures.
struct Checkpoints {
  Seconds pause;  ///< of the job, for each one
  std::optional<Seconds> interval;
  std::optional<Seconds> node_mtbf;  ///< the mean time between those failures of one node that stop a job
  Seconds restart;
};

struct Operation {
  std::optional<Seconds> lifetime;
  std::optional<ByHardware<Power>> node_power;
  std::optional<ByHardware<Power>> switch_power;
  double pue = 1;  ///< what the building draws for each watt of the cluster's
  Money kwh_price;
  std::optional<Checkpoints> checkpoints;
};

struct Goodput {
  double share = 1;  ///< of the time, in which the job makes progress that it keeps
  Seconds interval;
  std::optional<Seconds> between_failures;
};

/// Failures come at random. Young's interval is the best one to first order, and Daly's formula gives the mean time
/// that one interval of work then takes.
[[nodiscard]] inline Goodput goodput_of(const Checkpoints& checkpoints, int nodes) {
  const auto& [pause, given, node_mtbf, restart] = checkpoints;
  if (!node_mtbf) return {given ? *given / (*given + pause) : 1, given.value_or(Seconds{})};
  const Seconds mtbf = *node_mtbf / nodes;
  const Seconds interval = given.value_or(Seconds{std::sqrt(2 * pause.value() * mtbf.value())});
  return {interval / (mtbf * std::exp(restart / mtbf) * std::expm1((interval + pause) / mtbf)), interval, mtbf};
}

}  // namespace ringside
