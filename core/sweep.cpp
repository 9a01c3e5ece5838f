#include "core/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ringside {
namespace {

/// A judgement: a default sweep should reach from pure latency to the bandwidth plateau.
constexpr Bytes default_min = bytes(8);
constexpr Bytes default_max = gibibytes(8);
constexpr int default_factor = 2;
constexpr Bytes nccl_tests_default_step = mebibytes(1);

}  // namespace

Sweep sweep_of_list(const Given<std::vector<Bytes>>& list) {
  if (list.value.empty()) list.origin.refuse("is empty; give at least one size, as in [1024, \"1M\"]");
  if (list.value.size() > most_sweep_points)
    list.origin.refuse(fmt::format("has more than {} sizes", most_sweep_points));
  return {list.value};
}

Sweep sweep_over(const SweepRange& range) {
  const auto& [origin, min, max, factor, step] = range;
  const Bytes first = min ? min->value : default_min;
  const Bytes last = max.value_or(std::max(first, default_max));
  if (first > last) {
    (min ? min->origin : origin)
        .refuse(fmt::format("starts at {}, above the max of {}; lower min (-b) or raise max (-e)", format_size(first),
                            format_size(last)));
  }
  const int multiplier = factor.value_or(step ? 1 : default_factor);
  const Bytes increment = step ? step->value : nccl_tests_default_step;
  if (step && multiplier > 1) step->origin.refuse("has no effect beside a factor above 1; give one of the two");
  if (step && increment == Bytes{}) step->origin.refuse("is 0; give a step of at least one byte");
  if (min && first == Bytes{} && multiplier > 1) min->origin.refuse("is 0, which no factor grows; start at 1 or more");

  Sweep sweep{.range = range};
  for (Bytes size = first; size <= last; size = multiplier > 1 ? size * multiplier : size + increment) {
    if (sweep.sizes.size() == most_sweep_points) {
      (step ? step->origin : origin)
          .refuse(fmt::format("gives more than {} sizes; use a larger step or a factor", most_sweep_points));
    }
    sweep.sizes.push_back(size);
  }
  return sweep;
}

}  // namespace ringside
