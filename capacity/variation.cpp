#include "capacity/variation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"

namespace ringside {

Place Variation::place_of(std::size_t choice) const { return {fmt::format("--vary {}={}", key, values[choice])}; }

std::vector<Variation> checked(std::vector<Variation> all) {
  std::size_t designs = 1;
  std::set<std::string> keys;
  for (Variation& variation : all) {
    const Place place{"--vary " + variation.key};
    variation.key = fmt::format("{}", fmt::join(split(variation.key, "."), "."));
    std::set<std::string> seen;
    std::erase_if(variation.values,
                  [&](const std::string& value) { return value.empty() || !seen.insert(value).second; });
    if (variation.key.empty() || variation.values.empty())
      throw InputError{place, "write KEY=A,B, as in cluster.nodes=16,32,64"};
    if (!keys.insert(variation.key).second)
      throw InputError{place, "is given twice; list all its values in one, with commas"};
    designs *= variation.values.size();
    if (designs > most_designs) {
      throw InputError{place,
                       fmt::format("makes over {} designs; try fewer values, then more around the best", most_designs)};
    }
  }
  return all;
}

std::vector<Choices> combinations_of(std::span<const Variation> variations) {
  std::vector<Choices> all(1);
  for (const Variation& variation : variations) {
    std::vector<Choices> longer;
    for (const Choices& start : all) {
      for (std::size_t choice = 0; choice < variation.values.size(); ++choice)
        longer.emplace_back(start).push_back(choice);
    }
    all = std::move(longer);
  }
  return all;
}

std::vector<std::vector<std::size_t>> sets_agreeing_on(std::span<const Variation> variations,
                                                       std::span<const Choices> all, const VariationFilter& counts) {
  std::map<Choices, std::size_t> known;
  std::vector<std::vector<std::size_t>> sets;
  for (std::size_t index = 0; index < all.size(); ++index) {
    Choices telling = all[index];
    for (std::size_t place = 0; place < variations.size(); ++place) {
      if (!counts(variations[place])) telling[place] = 0;
    }
    const auto [entry, is_new] = known.try_emplace(std::move(telling), sets.size());
    if (is_new) sets.emplace_back();
    sets[entry->second].push_back(index);
  }
  return sets;
}

void throw_if_bad_input(std::span<const Variation> variations, std::span<const Choices> all,
                        std::span<const std::optional<DesignFailure>> failures) {
  const auto is_bad_input = [](const std::optional<DesignFailure>& failure) {
    return failure && !failure->is_infeasible;
  };
  if (const auto& first = failures.front(); first && (all.size() == 1 || std::ranges::all_of(failures, is_bad_input)))
    throw InputError{{}, first->message};
  for (std::size_t place = 0; place < variations.size(); ++place) {
    std::vector<bool> read(variations[place].values.size());
    for (std::size_t index = 0; index < all.size(); ++index) {
      if (!is_bad_input(failures[index])) read[all[index][place]] = true;
    }
    for (std::size_t index = 0; index < all.size(); ++index) {
      const std::size_t choice = all[index][place];
      const std::optional<DesignFailure>& failure = failures[index];
      if (!read[choice] && failure && failure->place.source == variations[place].place_of(choice).source)
        throw InputError{{}, failure->message};
    }
  }
}

}  // namespace ringside
