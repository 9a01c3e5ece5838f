#pragma once

// The grid of `--vary KEY=A,B`: the keys, their values, and all combinations of them.

#include <functional>
#include <optional>
#include <span>

#include "core/given.hpp"

namespace ringside {

inline constexpr std::size_t most_designs = 20'000;
inline constexpr std::string_view nodes_key = "cluster.nodes";
inline constexpr std::string_view gpu_key = "cluster.gpu";
/// Several scenarios are a first variation with this key, whose values are their names.
inline constexpr std::string_view option_key = "option";

/// A key of the scenario, and the values to try.
struct Variation {
  std::string key;
  std::vector<std::string> values;

  [[nodiscard]] Place place_of(std::size_t choice) const;
  [[nodiscard]] bool is_under(std::string_view table) const {
    return key.starts_with(table) && (key.size() == table.size() || key[table.size()] == '.');
  }
};

/// For each variation, the index of a value.
using Choices = std::vector<std::size_t>;
using VariationFilter = std::function<bool(const Variation&)>;

/// Without repeated values. Refuses a key that is given twice, and more than `most_designs` combinations.
[[nodiscard]] std::vector<Variation> checked(std::vector<Variation> all);

/// All of them; the last variation changes fastest.
[[nodiscard]] std::vector<Choices> combinations_of(std::span<const Variation> variations);

/// The indices of the combinations, in sets that agree on the variations that pass the filter.
[[nodiscard]] std::vector<std::vector<std::size_t>> sets_agreeing_on(std::span<const Variation> variations,
                                                                     std::span<const Choices> all,
                                                                     const VariationFilter& counts);

/// Why a combination has no result.
struct DesignFailure {
  std::string message;
  Place place;
  bool is_infeasible = false;  ///< as opposed to badly described
};

/// Throws where the refusals show bad input and not a poor design: if there is no other design, if none could be
/// read, or if a varied value is itself refused wherever it occurs.
void throw_if_bad_input(std::span<const Variation> variations, std::span<const Choices> all,
                        std::span<const std::optional<DesignFailure>> failures);

}  // namespace ringside
