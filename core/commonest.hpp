#pragma once

// The statistical mode of a range.

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>

namespace ringside {

/// Of the values that are most frequent, the largest. Requires an item.
template <class Items, class ValueOf = std::identity>
[[nodiscard]] auto commonest(const Items& items, ValueOf value_of = {}) {
  std::map<std::remove_cvref_t<std::invoke_result_t<ValueOf, std::ranges::range_reference_t<const Items>>>, int> counts;
  for (const auto& item : items) ++counts[std::invoke(value_of, item)];
  return std::max_element(counts.rbegin(), counts.rend(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

}  // namespace ringside
