#pragma once

// What a cluster's hosts are called. One without a name of its own is "node" and its index. Copies share the names.

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/given.hpp"

namespace ringside {

class HostNames {
 public:
  HostNames() = default;
  explicit HostNames(const NameList& list);

  /// How many have a name of their own.
  [[nodiscard]] int given() const { return known_ ? static_cast<int>(known_->names.size()) : 0; }
  [[nodiscard]] std::string name(int host) const;
  /// Letter case and a domain may differ. The index may be beyond the cluster's nodes.
  [[nodiscard]] std::optional<int> find(std::string_view name) const;
  /// "gpu[01-04,07]", cut short if it is long.
  [[nodiscard]] std::string ranges(std::span<const int> hosts) const;
  /// "gpu01 to gpu16".
  [[nodiscard]] std::string extent(int nodes) const { return name(0) + " to " + name(nodes - 1); }

 private:
  struct Known {
    std::vector<std::string> names;
    std::map<std::string, int> by_name;
    std::map<std::string, std::optional<int>> by_short_name;  ///< empty where two share one
  };
  std::shared_ptr<const Known> known_;
};

}  // namespace ringside
