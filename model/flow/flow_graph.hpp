#pragma once

// What the flow engine is to simulate: streams of messages, the resources (links) that they share, and what each waits
// for. It knows nothing of collectives.

#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "topology/topology.hpp"

namespace ringside {

using StreamId = std::uint32_t;
using ResourceId = std::int32_t;
/// A part of a route, which many streams may have in common. Leg 0 is empty.
using LegId = std::uint32_t;
/// Out of a host, across the fabric, and into a host.
using Legs = std::array<LegId, 3>;

/// Equal messages that one connection sends in order. Message m may start when each stream that it depends on has
/// delivered m + 1 - lag: the lag is 0 in a pipeline, and 1 in a ring, where every rank starts with a block of its own.
struct Stream {
  Bytes message;
  int messages = 1;
  int lag = 0;
  Seconds latency;  ///< from a message's last byte to its delivery
  int copies = 1;   ///< the streams that it stands for

  bool operator==(const Stream&) const = default;
};

/// A jagged array in compressed sparse row (CSR) form. Rows past the last are empty.
struct JaggedArray {
  std::vector<std::uint32_t> starts{0};
  std::vector<std::uint32_t> items;

  /// Counting sort of the (row, item) pairs that `for_each` gives to its argument.
  template <class ForEach>
  [[nodiscard]] static JaggedArray sorted_into_rows(std::size_t count, ForEach for_each) {
    JaggedArray rows{std::vector<std::uint32_t>(count + 1)};
    for_each([&](std::size_t row, std::uint32_t /*item*/) { ++rows.starts[row + 1]; });
    std::partial_sum(rows.starts.begin(), rows.starts.end(), rows.starts.begin());
    rows.items.resize(rows.starts.back());
    std::vector<std::uint32_t> next = rows.starts;
    for_each([&](std::size_t row, std::uint32_t item) { rows.items[next[row]++] = item; });
    return rows;
  }

  /// Makes a row of the items that were added since the last.
  void end_row();
  [[nodiscard]] std::size_t rows() const { return starts.size() - 1; }
  [[nodiscard]] std::span<const std::uint32_t> operator[](std::size_t row) const {
    if (row >= rows()) return {};
    return {items.data() + starts[row], items.data() + starts[row + 1]};
  }
};

/// What a FlowGraph and the FlowSet that is made of it have in common. A job is one group's part of a call. Its stages
/// run one after another.
struct FlowOutline {
  /// A stream at rate r takes r x weight of the resource.
  struct Use {
    ResourceId resource = 0;
    double weight = 1;
  };
  struct Kind {
    Stream stream;
    int stage = 0;
  };
  struct Stage {
    int job = 0;
    Seconds startup;
    StreamId first = 0;
    StreamId end = 0;
  };
  struct Job {
    int first_stage = 0;
    int end_stage = 0;
    int call = 0;
  };
  /// In place of a call: the job repeats without a pause, until all calls are done.
  static constexpr int background = -1;

  std::vector<Bandwidth> capacities;
  std::vector<Use> uses;
  std::vector<Kind> kinds;
  std::vector<Stage> stages;
  std::vector<Job> jobs;
  /// From this stream on, each has one message, and neither waits for another nor is waited for.
  StreamId first_independent = 0;
};

/// It takes 16 bytes a stream, since an all-to-all has millions.
class FlowGraph : public FlowOutline {
 public:
  struct Entry {
    std::uint32_t kind = 0;
    Legs legs{};
  };

  ResourceId add_resource(Bandwidth capacity);
  /// The route names resources in place of links.
  [[nodiscard]] LegId add_leg(std::span<const LinkShare> route);
  void begin_job(int call);
  void begin_stage(Seconds startup);
  /// A stream without a route only passes on what its inputs deliver.
  StreamId add_stream(const Stream& stream, Legs route);
  /// `stream` waits for `input`. Both must be in one stage.
  void add_dependency(StreamId stream, StreamId input);

  /// By stream.
  [[nodiscard]] JaggedArray inputs() const;
  /// Resources that carry the same streams with the same weights are twins, and only the one with the least capacity
  /// can be a bottleneck. This names it, for each resource.
  [[nodiscard]] std::vector<ResourceId> tightest_twins() const;
  /// For each resource, a hash of the streams that cross it and their weights, from the sum of their hashes on each
  /// leg.
  [[nodiscard]] std::vector<std::uint64_t> traffic_hashes(std::span<const std::uint64_t> by_leg) const;

  std::vector<Entry> streams;
  JaggedArray legs{{0, 0}};  ///< indices into `uses`

 private:
  static constexpr std::uint32_t none = ~0U;

  struct Usage {
    double weight = 0;  ///< in the leg being added
    std::uint32_t latest_use = none;
  };

  [[nodiscard]] std::uint32_t kind_for(const Stream& stream);
  [[nodiscard]] std::uint32_t use_for(ResourceId resource, double weight);

  std::vector<Usage> usages_;
  std::vector<std::uint32_t> earlier_use_;  ///< of the same resource
  std::vector<std::pair<StreamId, StreamId>> dependencies_;
};

}  // namespace ringside
