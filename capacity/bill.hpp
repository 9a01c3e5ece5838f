#pragma once

#include <optional>

#include "model/scenario.hpp"

namespace ringside {

/// In the currency of the user's prices.
using Money = Quantity<struct MoneyDimension>;

enum class Ware : std::uint8_t { gpu, node, nic, network_switch, cable };
inline constexpr Names<Ware, 5> ware_names{"part", {"gpu", "node", "nic", "switch", "cable"}};
template <class Item>
using PerWare = EnumArray<Ware, Item, ware_names.words.size()>;

/// What a cluster is made of, and what that costs at the scenario's [prices].
struct Bill {
  PerWare<std::int64_t> counts;
  int switch_ports = 0;
  PerWare<std::optional<Money>> prices;
  bool lacks_a_price = false;  ///< a part is priced by rate or by GPU, but not for this one
  std::string currency;

  /// Of the parts that have a price. Nothing if none has, or if one lacks it.
  [[nodiscard]] std::optional<Money> cost() const;
};

/// Leaves count as they are wired. Other switches are built from boxes of `switch_ports` ports, in as many tiers as
/// that takes.
[[nodiscard]] Bill bill_of(const Cluster& cluster, const Setting& root, Warnings& warnings);

}  // namespace ringside
