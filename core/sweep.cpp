#include "core/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ringside {
namespace {

constexpr Bytes default_min = bytes(8);
constexpr Bytes default_max = gibibytes(8);
constexpr int default_factor = 2;
constexpr int largest_factor = 1 << 20;
constexpr Bytes nccl_tests_default_step = mebibytes(1);

Sweep read_list(const Setting& list) {
  if (list.items().empty()) list.refuse("is empty; give at least one size, as in [1024, \"1M\"]");
  if (list.items().size() > most_sweep_points) list.refuse(fmt::format("has more than {} sizes", most_sweep_points));
  Sweep sweep{.exact = true};
  for (const Setting& item : list.items()) sweep.sizes.push_back(item.size());
  return sweep;
}

Sweep read_range(const Setting& range) {
  range.allow_only({"min", "max", "factor", "step"});
  const Setting* min = range.find("min");
  const Setting* max = range.find("max");
  const Setting* factor = range.find("factor");
  const Setting* step = range.find("step");

  const Bytes first = min != nullptr ? min->size() : default_min;
  const Bytes last = max != nullptr ? max->size() : std::max(first, default_max);
  if (first > last) {
    (min != nullptr ? *min : range)
        .refuse(fmt::format("starts at {}, above the max of {}; lower min (-b) or raise max (-e)", format_size(first),
                            format_size(last)));
  }
  int multiplier = step != nullptr ? 1 : default_factor;
  if (factor != nullptr) multiplier = factor->integer(1, largest_factor);
  const Bytes increment = step != nullptr ? step->size() : nccl_tests_default_step;
  if (step != nullptr && multiplier > 1) step->refuse("has no effect beside a factor above 1; give one of the two");
  if (step != nullptr && increment == Bytes{}) step->refuse("is 0; give a step of at least one byte");
  if (min != nullptr && first == Bytes{} && multiplier > 1)
    min->refuse("is 0, which no factor grows; start at 1 or more");

  Sweep sweep;
  for (Bytes size = first; size <= last; size = multiplier > 1 ? size * multiplier : size + increment) {
    if (sweep.sizes.size() == most_sweep_points) {
      (step != nullptr ? *step : range)
          .refuse(fmt::format("gives more than {} sizes; use a larger step or a factor", most_sweep_points));
    }
    sweep.sizes.push_back(size);
  }
  return sweep;
}

}  // namespace

Sweep read_sweep(const Setting& sizes) {
  return sizes.kind == Setting::Kind::table ? read_range(sizes) : read_list(sizes);
}

}  // namespace ringside
