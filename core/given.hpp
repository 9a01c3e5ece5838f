#pragma once

// Values that a user gave, each with where it was given, so that a check long after the reading can name its place.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/units.hpp"

namespace ringside {

/// The limit on how deeply tables and lists nest, in any input file.
inline constexpr int deepest_nesting = 32;

struct Origin {
  Place place;
  std::string name;  ///< what messages call the value: a dotted key, or words such as "the percentage"

  /// Throws an InputError "<name> <complaint>" at the place.
  [[noreturn]] void refuse(std::string_view complaint) const;
};

template <class Value>
struct Given {
  Value value{};
  Origin origin;
};

/// Empty where the user left it to the default.
template <class Value>
using Stated = std::optional<Given<Value>>;

/// Refuses a number beyond a limit that was not known when it was read.
[[nodiscard]] int at_most(const Given<int>& number, int most);

/// A single value as text, from a file, an option or a variable. Reading it checks its range.
struct TextValue {
  std::string text;
  Origin origin;

  [[nodiscard]] int integer(int least, int most) const;
  [[nodiscard]] double real(double least, double most) const;
  /// Takes "5" and "5%", and gives 5.
  [[nodiscard]] double percentage(double least, double most) const;
};

/// Names, or patterns such as "gpu[01-04]" that stand for several.
using NameList = Given<std::vector<TextValue>>;

/// With the ranges expanded. Refuses none, and more than `most`.
[[nodiscard]] std::vector<std::string> names_in(const NameList& list, std::size_t most);

}  // namespace ringside
