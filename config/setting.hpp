#pragma once

// A TOML file as a tree of values with their places. It is read into typed descriptions here, and goes no further.

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/given.hpp"
#include "core/names.hpp"
#include "core/units.hpp"

namespace ringside {

/// A value of a configuration file, with its key and place. Each accessor checks the type and the range, and
/// throws an InputError that names both.
struct Setting {
  enum class Kind : std::uint8_t { table, list, text, integer, real, boolean };

  Kind kind = Kind::table;
  std::string key;   ///< within its table
  std::string path;  ///< dotted, from the root
  Place place;
  std::string spelling;           ///< a scalar, as text
  std::vector<Setting> children;  ///< a table's or a list's, in the order of the file

  /// Refuses every key of this table that is not listed.
  void allow_only(std::span<const std::string_view> keys) const;
  void allow_only(std::initializer_list<std::string_view> keys) const { allow_only({keys.begin(), keys.size()}); }

  [[nodiscard]] const Setting* find(std::string_view name) const;
  [[nodiscard]] const Setting& table_or_empty(std::string_view name) const;
  /// Null also where the path leads through a value that is no table.
  [[nodiscard]] const Setting* find_path(std::string_view dotted_path) const;
  /// `example` is a value to show when the key is missing.
  [[nodiscard]] const Setting& require(std::string_view name, std::string_view example) const;
  [[nodiscard]] const std::vector<Setting>& entries() const;
  /// A list's items; a single value counts as a list of one.
  [[nodiscard]] std::span<const Setting> items() const;

  /// Any scalar, as text.
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] TextValue text_value() const { return {text(), origin()}; }
  [[nodiscard]] NameList names() const;
  [[nodiscard]] int integer(int least, int most) const { return text_value().integer(least, most); }
  [[nodiscard]] double real(double least, double most) const { return text_value().real(least, most); }
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] Bytes size() const { return parse_size(text(), place); }
  [[nodiscard]] Bandwidth bandwidth() const { return parse_bandwidth(text(), place); }
  [[nodiscard]] Seconds duration() const { return parse_duration(text(), place); }

  template <class Enum, std::size_t Count>
  [[nodiscard]] Enum choice(const Names<Enum, Count>& names) const {
    return names.parse(text(), place);
  }

  [[nodiscard]] Origin origin() const { return {place, path}; }
  /// What was read from this setting, with its origin.
  template <class Value>
  [[nodiscard]] Given<Value> given(Value value) const {
    return {std::move(value), origin()};
  }
  [[noreturn]] void refuse(std::string_view complaint) const { origin().refuse(complaint); }

  /// For the `format` of a stored file.
  void refuse_newer_than(int newest_format) const;

  /// Puts `value` at a dotted path below this table, adding tables as needed. A number in the path indexes a list, or
  /// adds its next item.
  void assign(std::string_view dotted_path, Setting value);
  void erase(std::string_view name);
};

[[nodiscard]] inline Setting text_setting(std::string text, Place place) {
  return {.kind = Setting::Kind::text, .place = std::move(place), .spelling = std::move(text)};
}

}  // namespace ringside
