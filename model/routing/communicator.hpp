#pragma once

// The ranks of one communicator, and the GPUs that they run on.

#include <numeric>
#include <span>
#include <vector>

#include "model/schedule/pattern.hpp"

namespace ringside {

/// 0, 1, ... below `count`.
[[nodiscard]] inline std::vector<int> indices_below(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// A GPU of the cluster.
struct GpuAddress {
  int host = 0;
  int gpu = 0;
};

/// Ranks are numbered host by host. A host's index is its place among the communicator's hosts, and a rank's slot its
/// place on its host.
class Communicator {
 public:
  /// A regular one: the same GPUs on each host.
  Communicator(std::vector<int> hosts, std::vector<int> gpus)
      : hosts_{std::move(hosts)}, gpu_sets_{std::move(gpus)}, slots_{static_cast<int>(gpu_sets_.front().size())} {}
  /// Any list of distinct GPUs, of which there is at least one. Hosts keep the order of their first GPUs in it.
  explicit Communicator(std::span<const GpuAddress> members);

  [[nodiscard]] const std::vector<int>& hosts() const { return hosts_; }
  /// The distinct lists of GPUs that hosts have. A regular communicator has one.
  [[nodiscard]] const std::vector<std::vector<int>>& gpu_sets() const { return gpu_sets_; }
  [[nodiscard]] bool is_regular() const { return sets_.empty(); }
  [[nodiscard]] int ranks() const { return first_rank(static_cast<int>(hosts_.size())); }

  // Of the host with this index.
  [[nodiscard]] int gpu_set_of(int index) const { return is_regular() ? 0 : sets_[index]; }
  [[nodiscard]] const std::vector<int>& gpus_of(int index) const { return gpu_sets_[gpu_set_of(index)]; }
  [[nodiscard]] Rank first_rank(int index) const { return is_regular() ? index * slots_ : first_ranks_[index]; }
  [[nodiscard]] int slots_of(int index) const { return first_rank(index + 1) - first_rank(index); }

  [[nodiscard]] int index_of(Rank rank) const { return is_regular() ? rank / slots_ : indices_[rank]; }
  [[nodiscard]] int host_of(Rank rank) const { return hosts_[index_of(rank)]; }
  [[nodiscard]] int slot_of(Rank rank) const { return rank - first_rank(index_of(rank)); }

 private:
  std::vector<int> hosts_;
  std::vector<std::vector<int>> gpu_sets_;
  int slots_ = 0;  ///< on the first host
  // Empty in a regular one, which may have 100,000 ranks.
  std::vector<int> sets_;
  std::vector<Rank> first_ranks_;
  std::vector<int> indices_;
};

}  // namespace ringside
