#pragma once

// The input of the flow simulation: streams of messages, the resources (links) that they share, and what each waits
// for. It knows nothing of collectives.

#include <cstdint>
#include <span>
#include <vector>

#include "topology/topology.hpp"

namespace ringside {

using StreamId = std::uint32_t;
using ResourceId = std::int32_t;

/// Equal messages that one connection sends in order. Message m may start when each stream that it depends on has
/// delivered m + 1 - lag: the lag is 0 in a pipeline, and 1 in a ring, where every rank starts with a block of its own.
struct Stream {
  Bytes message;
  int messages = 1;
  int lag = 0;
  Seconds latency;  ///< from a message's last byte to its delivery

  bool operator==(const Stream&) const = default;
};

/// A jagged array in compressed sparse row (CSR) form. Rows past the last are empty.
template <class Item>
struct JaggedArray {
  std::vector<std::uint32_t> starts{0};
  std::vector<Item> items;

  [[nodiscard]] std::span<const Item> operator[](std::size_t row) const {
    if (row + 1 >= starts.size()) return {};
    return {items.data() + starts[row], items.data() + starts[row + 1]};
  }
};

/// Streams that compete for resources of fixed capacities. A job's stages run one after another, and jobs side by
/// side. It takes about 50 bytes a stream, since an all-to-all has millions.
struct FlowSet {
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
    bool repeats = false;  ///< until all other jobs are done
  };
  class Builder;

  std::vector<Bandwidth> capacities;
  /// Resources that carry the same streams with the same weights are twins. Only the one with the least capacity can be
  /// a bottleneck, so only it is kept in the routes. This names it, for each resource.
  std::vector<ResourceId> tightest_twin;
  std::vector<Use> uses;
  JaggedArray<std::uint32_t> routes;  ///< indices into `uses`, by stream
  JaggedArray<StreamId> users;        ///< by resource
  std::vector<Kind> kinds;
  std::vector<std::uint32_t> kind_of;
  JaggedArray<StreamId> inputs;
  JaggedArray<StreamId> dependents;
  /// From this stream on, each has one message, and neither waits for another nor is waited for.
  StreamId first_independent = 0;
  std::vector<Stage> stages;
  std::vector<Job> jobs;

  [[nodiscard]] std::size_t size() const { return kind_of.size(); }
  [[nodiscard]] const Kind& kind(StreamId id) const { return kinds[kind_of[id]]; }
};

class FlowSet::Builder {
 public:
  void reserve(std::size_t streams);
  ResourceId add_resource(Bandwidth capacity);
  void set_capacity(ResourceId resource, Bandwidth capacity) { set_.capacities[resource] = capacity; }
  void begin_job(bool repeats);
  void begin_stage(Seconds startup);
  /// The route names resources in place of links. A stream without one only passes on what its inputs deliver.
  StreamId add_stream(const Stream& stream, std::span<const LinkShare> route);
  /// `stream` waits for `input`. Both must be in one stage.
  void add_dependency(StreamId stream, StreamId input);
  [[nodiscard]] FlowSet finish() &&;

 private:
  static constexpr std::uint32_t none = ~0U;

  struct Usage {
    std::uint64_t signature = 0;  ///< of its streams and their weights
    double weight = 0;            ///< in the stream being added
    std::uint32_t latest_use = none;
  };

  [[nodiscard]] std::uint32_t kind_for(const Stream& stream);
  [[nodiscard]] std::uint32_t use_for(ResourceId resource, double weight);
  void drop_twins();
  void list_users();

  FlowSet set_;
  std::vector<Usage> usages_;
  std::vector<std::uint32_t> earlier_use_;  ///< of the same resource
  std::vector<std::pair<StreamId, StreamId>> dependencies_;
};

}  // namespace ringside
