#include "tune/race.hpp"

#include <cmath>

#include "tune/limits.hpp"

namespace ringside {

std::vector<Variables> close_calls(const Standings& standings, const TuningTarget& target) {
  const std::vector<Contestant>& others = standings.contest->others;
  const std::vector<double> counts = target.counts_at(standings.sizes);
  const auto is_settled = [&](std::size_t other, const SizeGain& gain) {
    return gain.is_proven && others[other].launches.size() >= least_launches_of_winner;
  };
  std::vector<double> open_savings(others.size());
  double total = 0;
  for (std::size_t size = 0; size < standings.sizes.size(); ++size) {
    const double weight = target.counts.empty() ? 1 : counts[size] * standings.usual_times[size].value();
    total += weight;
    const auto gain_of = [&](std::size_t other) { return standings.gains[other][size].value_or(SizeGain{}); };
    const auto leader =
        standings.leader(size, [](std::size_t, const SizeGain& each) { return each.gain > least_gain; });
    if (!leader || is_settled(*leader, gain_of(*leader))) continue;
    const auto settled = standings.leader(size, is_settled);
    const double lead =
        gain_of(*leader).gain - lucky_errors * gain_of(*leader).error - (settled ? gain_of(*settled).gain : 0);
    open_savings[*leader] += weight * -std::expm1(-std::max(0.0, lead));
  }
  std::vector<Variables> again;
  for (std::size_t other = 0; other < others.size(); ++other) {
    if (open_savings[other] > least_open_saving * total && others[other].launches.size() < most_launches_of_setting)
      again.push_back(others[other].setting);
  }
  return again;
}

}  // namespace ringside
