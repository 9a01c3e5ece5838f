#pragma once

// NCCL's cost model, by which it picks an algorithm and a protocol: cost = latency + size / bandwidth, and the lowest
// wins. It predicts only the choice; the analytic engine predicts the time.

#include "core/job.hpp"
#include "model/nccl/graphs.hpp"
#include "model/nccl/tuning_constants.hpp"

namespace ringside {

/// One cell of the table that NCCL prints with NCCL_DEBUG_SUBSYS=TUNING.
struct TuningEntry {
  Option option;
  Seconds latency;
  Bandwidth bandwidth;
};

class NcclCostModel {
 public:
  NcclCostModel(const NcclGraphs& graphs, const NcclSettings& settings, const GpuPreset& host, const Job& job,
                Collective collective);

  /// For a native algorithm that implements the collective.
  [[nodiscard]] TuningEntry entry(Option option) const;
  [[nodiscard]] Seconds cost(const TuningEntry& entry, Bytes size, int channels) const;

 private:
  struct Hops {
    double local = 0;
    double network = 0;
  };

  [[nodiscard]] Hops hops(Option option) const;
  [[nodiscard]] double latency(Option option) const;
  [[nodiscard]] double ring_latency(Protocol protocol) const;
  [[nodiscard]] double bandwidth(Option option) const;
  [[nodiscard]] double ring_bandwidth(Protocol protocol) const;
  [[nodiscard]] double tree_bandwidth(Protocol protocol) const;
  [[nodiscard]] double nvls_bandwidth(Algorithm algorithm) const;
  [[nodiscard]] double collnet_direct_bandwidth() const;
  [[nodiscard]] double total_rate(const SearchedGraph& graph) const;
  [[nodiscard]] double ranks_per_step() const;

  SearchedGraph ring_;
  SearchedGraph tree_;
  SearchedGraph nvls_;
  Collective collective_;
  NcclVersion version_;
  Generation generation_;
  CpuVendor cpu_;
  int ranks_;
  int islands_;
  int heads_;
  double per_island_;
  bool all_nvlink_;
  bool same_order_;
  bool tree_on_one_gpu_;
  bool fp8_;
  double nic_latency_;
  TuningConstants constants_;
};

}  // namespace ringside
