#pragma once

// Tables indexed by an enumeration: its spellings, or any other item for each value.

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/text.hpp"

namespace ringside {

/// The spellings of an enumeration whose values count from zero, in order.
template <class Enum, std::size_t Count>
struct Names {
  std::string_view what;
  std::array<std::string_view, Count> words;

  [[nodiscard]] constexpr std::string_view operator[](Enum value) const {
    return words.at(static_cast<std::size_t>(value));
  }

  [[nodiscard]] constexpr std::array<Enum, Count> values() const {
    std::array<Enum, Count> all{};
    for (std::size_t index = 0; index < Count; ++index) all.at(index) = static_cast<Enum>(index);
    return all;
  }

  template <Enum Last>
  [[nodiscard]] constexpr auto up_to() const {
    Names<Enum, static_cast<std::size_t>(Last) + 1> fewer{what};
    for (const Enum value : fewer.values()) fewer.words.at(static_cast<std::size_t>(value)) = (*this)[value];
    return fewer;
  }

  /// Letter case and punctuation are free.
  [[nodiscard]] std::optional<Enum> find(std::string_view word) const {
    const std::string wanted = normalized_name(word);
    for (const Enum value : values()) {
      if (normalized_name((*this)[value]) == wanted) return value;
    }
    return std::nullopt;
  }

  [[nodiscard]] Enum parse(std::string_view word, const Place& place) const {
    if (const auto value = find(word)) return *value;
    throw InputError{place,
                     "unknown " + std::string{what} + " '" + std::string{word} + "'; " + suggestion(word, words)};
  }
};

/// An array with one item for each value of an enumeration.
template <class Enum, class Item, std::size_t Count>
struct EnumArray {
  std::array<Item, Count> items{};

  [[nodiscard]] constexpr Item& operator[](Enum key) { return items[static_cast<std::size_t>(key)]; }
  [[nodiscard]] constexpr const Item& operator[](Enum key) const { return items[static_cast<std::size_t>(key)]; }
  bool operator==(const EnumArray&) const = default;
};

}  // namespace ringside
