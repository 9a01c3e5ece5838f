#pragma once

// The vocabulary of schedules: endpoints, blocks of a buffer, transfers, chains of hops, and the Pattern interface.

#include <compare>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <span>

#include "core/names.hpp"
#include "core/units.hpp"

namespace ringside {

using Rank = int;

/// What carries a hop.
enum class Transport : std::uint8_t { gpu_link, pcie, shared_memory, network };
inline constexpr Names<Transport, 4> transport_names{"transport", {"GPU link", "PCIe", "shared memory", "network"}};
template <class Item>
using PerTransport = EnumArray<Transport, Item, transport_names.words.size()>;

/// Consecutive ranks that reach each other without the network; NCCL calls this a node.
struct Island {
  Rank first = 0;
  int size = 1;
  int design = 0;  ///< index into Layout::designs
};

/// A rank, or a switch that reduces and multicasts.
struct Endpoint {
  enum class Kind : std::uint8_t { rank, nvswitch, network_switch };

  int index = 0;
  Kind kind = Kind::rank;

  [[nodiscard]] bool is_rank() const { return kind == Kind::rank; }
  auto operator<=>(const Endpoint&) const = default;
};

/// Which NIC sends a hop that leaves the host.
enum class NicChoice : std::uint8_t {
  own,
  rail,           ///< the one on the receiver's rail, however far it is
  rail_by_relay,  ///< the one on the receiver's rail if PXN reaches it, else the sender's own
};

/// A buffer is cut into equal shares, and each share into one stripe for each channel; a piece is a block. These are
/// the blocks of shares first, first + stride, ..., modulo the number of shares; or of a run of shares from each.
struct Blocks {
  int first = 0;
  int count = 1;
  int stride = 1;
  int stripe = 0;
  int run = 1;

  /// How far the index-th block lies behind the first.
  [[nodiscard]] int offset(int index) const { return index / run * stride + index % run; }
};

/// One message. It carries what its sender held before this step, and depends on the transfers that put it there.
struct Transfer {
  Endpoint from;
  Endpoint to;
  Blocks blocks;
  bool reduces = false;  ///< the receiver combines it with what it holds, instead of replacing that
  int step = 0;
  NicChoice nic = NicChoice::own;
  std::optional<int> lands_in;  ///< the receiver's first share, where it differs from the sender's
};

/// All that one endpoint sends to another in a pattern: `messages` of `blocks` blocks each.
struct Flow {
  Endpoint from;
  Endpoint to;
  int blocks = 1;
  int messages = 1;
  bool reduces = false;
  NicChoice nic = NicChoice::own;
  int stripe = 0;
};

/// A sequence of dependent hops.
struct Chain {
  PerTransport<int> hops;
  Seconds delay;  ///< what their links add to the usual latencies

  [[nodiscard]] static Chain of(Transport transport, Seconds delay = {}) {
    // Read from a table: writing one count and then loading all four stalls the processor.
    static constexpr PerTransport<PerTransport<int>> single_hops{
        {{{{1, 0, 0, 0}}, {{0, 1, 0, 0}}, {{0, 0, 1, 0}}, {{0, 0, 0, 1}}}}};
    return {single_hops[transport], delay};
  }
  [[nodiscard]] int length() const { return std::reduce(hops.items.begin(), hops.items.end()); }
  /// With the Tree/LL hop latencies of NCCL's cost model: 0.6, 1 and 5 us. Shared memory counts as two PCIe hops.
  [[nodiscard]] Seconds typical_time() const {
    constexpr std::array tenths_of_us{6, 10, 20, 50};
    return microseconds(0.1) * std::inner_product(hops.items.begin(), hops.items.end(), tenths_of_us.begin(), 0) +
           delay;
  }
  Chain& add(const Chain& other, int times) {
    for (std::size_t index = 0; index < hops.items.size(); ++index)
      hops.items[index] += other.hops.items[index] * times;
    delay += other.delay * times;
    return *this;
  }
  Chain& operator+=(const Chain& other) { return add(other, 1); }
  friend Chain operator+(Chain a, const Chain& b) { return a += b; }
  bool operator==(const Chain&) const = default;
};

/// The chain that takes longer at typical latencies. It is chosen before the parameters are known.
[[nodiscard]] inline Chain longer(const Chain& a, const Chain& b) {
  return b.typical_time() > a.typical_time() ? b : a;
}

/// Receives a pattern's traffic summed by pair, and routes it.
class DemandSink {
 public:
  virtual ~DemandSink() = default;
  /// Returns the hop.
  virtual Chain add(const Flow& flow) = 0;
  /// One block from every rank to every other; returns the slowest hop.
  virtual Chain add_all_pairs(NicChoice nic) = 0;
  /// Traffic inside each island, which is the same in those of one design and size. `add_island` gets an index, adds
  /// that island's flows and returns their longest chain. Returns the longest of all.
  virtual Chain add_islands(std::span<const Island> islands, const std::function<Chain(int)>& add_island) = 0;
};

using TransferSink = std::function<void(const Transfer&)>;

/// A building block of schedules. `transfers` serves the checker and the flow engine, and `demand` the analytic engine;
/// a property test checks that they agree.
class Pattern {
 public:
  virtual ~Pattern() = default;
  /// Every transfer, each after those that it depends on.
  virtual void transfers(const TransferSink& sink) const = 0;
  /// The same traffic summed by pair, in time about linear in ranks. Returns the longest chain of dependencies.
  virtual Chain demand(DemandSink& sink) const = 0;

  /// More than 1 for a ring: in each further round, every sender passes on what it received in the one before.
  [[nodiscard]] virtual int rounds() const { return 1; }
  virtual void first_round(const TransferSink& sink) const { transfers(sink); }
};

}  // namespace ringside
