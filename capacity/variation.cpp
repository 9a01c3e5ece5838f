#include "capacity/variation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/toml.hpp"

namespace ringside {
namespace {

/// At the commas outside of quotes, lists and inline tables.
std::vector<std::string> split_values(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  bool quoted = false;
  for (const char letter : text) {
    if (letter == '"') quoted = !quoted;
    if (!quoted && (letter == '[' || letter == '{')) ++depth;
    if (!quoted && (letter == ']' || letter == '}')) --depth;
    if (letter == ',' && depth == 0 && !quoted) {
      values.emplace_back();
    } else {
      values.back() += letter;
    }
  }
  std::vector<std::string> distinct;
  std::set<std::string> seen;
  for (const std::string& value : values) {
    const std::string bare{trimmed(value)};
    if (!bare.empty() && seen.insert(bare).second) distinct.push_back(bare);
  }
  return distinct;
}

Place place_of(const Variation& variation, std::size_t choice) {
  return {fmt::format("--vary {}={}", variation.key, variation.values[choice])};
}

}  // namespace

std::vector<Variation> parse_variations(std::span<const std::string> texts) {
  std::vector<Variation> all;
  std::size_t designs = 1;
  for (const std::string_view text : texts) {
    const std::size_t sign = text.find('=');
    Variation variation{fmt::format("{}", fmt::join(split(text.substr(0, sign), "."), "."))};
    if (sign != std::string_view::npos) variation.values = split_values(text.substr(sign + 1));
    const Place place{"--vary " + std::string{text.substr(0, sign)}};
    if (variation.key.empty() || variation.values.empty())
      throw InputError{place, "write KEY=A,B, as in cluster.nodes=16,32,64"};
    if (std::ranges::count(all, variation.key, &Variation::key) > 0)
      throw InputError{place, "is given twice; list all its values in one, with commas"};
    designs *= variation.values.size();
    if (designs > most_designs) {
      throw InputError{place,
                       fmt::format("makes over {} designs; try fewer values, then more around the best", most_designs)};
    }
    all.push_back(std::move(variation));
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

Setting varied(Setting root, std::span<const Variation> variations, const Choices& choices,
               const VariationFilter& counts) {
  for (std::size_t index = 0; index < variations.size(); ++index) {
    const Variation& variation = variations[index];
    if (counts && !counts(variation)) continue;
    root.assign(variation.key, parse_toml_value(variation.values[choices[index]], place_of(variation, choices[index])));
  }
  return root;
}

void check_refusals(std::span<const Variation> variations, std::span<const Choices> all,
                    std::span<const std::optional<Refusal>> refusals) {
  const auto is_unread = [](const std::optional<Refusal>& refusal) { return refusal && !refusal->is_infeasible; };
  if (const auto& first = refusals.front(); first && (all.size() == 1 || std::ranges::all_of(refusals, is_unread)))
    throw InputError{{}, first->message};
  for (std::size_t place = 0; place < variations.size(); ++place) {
    std::vector<bool> read(variations[place].values.size());
    for (std::size_t index = 0; index < all.size(); ++index) {
      if (!is_unread(refusals[index])) read[all[index][place]] = true;
    }
    for (std::size_t index = 0; index < all.size(); ++index) {
      const std::size_t choice = all[index][place];
      const std::optional<Refusal>& refusal = refusals[index];
      if (!read[choice] && refusal && refusal->message.starts_with(place_of(variations[place], choice).source + ":"))
        throw InputError{{}, refusal->message};
    }
  }
}

}  // namespace ringside
