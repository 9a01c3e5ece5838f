#pragma once

// The bill of materials of a cluster: its GPUs, nodes, NICs, switches and cables, and their cost.

#include <optional>

#include "capacity/by_hardware.hpp"
#include "capacity/operation.hpp"

namespace ringside {

enum class PartKind : std::uint8_t { gpu, node, nic, network_switch, cable };
inline constexpr Names<PartKind, 5> part_kind_names{"part", {"gpu", "node", "nic", "switch", "cable"}};
template <class Item>
using PerPartKind = EnumArray<PartKind, Item, part_kind_names.words.size()>;

/// The price of a GPU or a node may go by the GPU, and that of the other parts by the NICs' rate.
[[nodiscard]] constexpr bool is_priced_by_gpu(PartKind part_kind) { return part_kind <= PartKind::node; }

struct Prices {
  PerPartKind<std::optional<ByHardware<Money>>> parts;
  int switch_ports = 64;  ///< as today's fixed switches have, such as Quantum-2 and Spectrum-4
  std::string currency;
  Operation operation;
};

/// What a cluster is made of, and what that costs at the scenario's [prices] and over the years of its [operation].
struct Bill {
  PerPartKind<std::int64_t> counts;
  int switch_ports = 0;
  PerPartKind<std::optional<Money>> prices;
  bool lacks_a_price = false;  ///< a part is priced by rate or by GPU, but not for this one
  std::string currency;
  std::optional<Power> power;  ///< from the grid, with cooling
  Money electricity;           ///< over the lifetime
  std::optional<Seconds> lifetime;

  /// Of the parts that have a price. Nothing if none has, or if one lacks it.
  [[nodiscard]] std::optional<Money> purchase() const;
  [[nodiscard]] std::optional<Money> cost() const {
    const std::optional<Money> parts = purchase();
    return parts ? std::optional{*parts + electricity} : std::nullopt;
  }
};

/// Leaves count as they are wired. Other switches are built from boxes of `switch_ports` ports, in as many tiers as
/// that takes.
[[nodiscard]] Bill bill_of(const Cluster& cluster, const Prices& prices, Warnings& warnings);

}  // namespace ringside
