#pragma once

// The scenario file that `init` is writing, with the origin of each key: a file, --set or an assumption.

#include <iosfwd>
#include <map>
#include <span>

#include "config/setting.hpp"

namespace ringside {

/// Why a key has its value.
struct KeyOrigin {
  bool is_assumed = false;
  std::string text;  ///< the file that says so, or the reason for assuming it
};

[[nodiscard]] inline KeyOrigin from(std::string source) { return {false, std::move(source)}; }
[[nodiscard]] inline KeyOrigin assumed(std::string reason) { return {true, std::move(reason)}; }

class Draft {
 public:
  /// What is `given`, by --set, wins over all else.
  explicit Draft(Setting given) : given_{std::move(given)} {}

  /// The value is written as for --set. If a key is put twice, the first value wins.
  void put(const std::string& key, const std::string& value, const KeyOrigin& origin);
  void put(const std::string& key, Setting value, const KeyOrigin& origin);
  /// Goes on top of the faults that are given.
  void add_fault(const std::string& link, double efficiency, const KeyOrigin& origin);
  /// Takes the key from what is given, or else notes it as missing, with an example.
  void require(const std::string& key, const std::string& example, const std::string& why);
  /// Refuses a draft with missing keys, and names them all. Otherwise it adds the rest of what is given.
  void complete();

  /// Among what was put or given; null if there is none.
  [[nodiscard]] const Setting* find(std::string_view key) const;
  [[nodiscard]] const Setting& given() const { return given_; }
  [[nodiscard]] const Setting& root() const { return root_; }
  /// "cluster.intra: that of the preset".
  [[nodiscard]] std::vector<std::string> assumptions() const;
  /// TOML, with each key's origin as a comment, below the lines of a heading.
  [[nodiscard]] std::string text(std::span<const std::string> heading) const;

 private:
  void add_given(const Setting& table, Setting& target);
  [[nodiscard]] std::string table_text(const Setting& table, const std::string& name) const;
  [[nodiscard]] std::string remark_on(const Setting& setting) const;

  Setting given_;
  Setting root_;
  std::map<std::string, KeyOrigin> origins_;
  std::vector<std::pair<Setting, KeyOrigin>> faults_;
  std::vector<std::string> missing_;
  std::vector<std::string> remedies_;
};

/// The keys whose comments in such a text still call them assumptions.
[[nodiscard]] std::vector<std::string> keys_marked_as_assumed(std::istream& scenario);

/// ["a[1-4]", "b"], which stands for these names in their order.
[[nodiscard]] std::string toml_ranges(std::span<const std::string> names);
/// ["a1", "a2"].
[[nodiscard]] std::string toml_list(std::span<const std::string> texts);

}  // namespace ringside
