#pragma once

// GPU-to-NIC affinity: which NICs each GPU uses, and whether it reaches them directly, by PXN or through host memory.

#include <span>
#include <vector>

#include "model/routing/transport_rules.hpp"
#include "model/schedule/pattern.hpp"

namespace ringside {

/// The way between a GPU and the network, cables included, in links of host 0.
struct NicLeg {
  std::vector<LinkShare> links;
  std::vector<int> nics;  ///< traffic is spread evenly over them
  PathType type = PathType::loc;
  bool staged = false;  ///< through host memory, for want of GPUDirect RDMA
};

/// Calls `visit(sender, receiver, weight)` for the NICs that two legs join: in order if they have as many, which keeps
/// traffic on its rails, and else each with each.
template <class Visit>
void for_each_nic_pair(const NicLeg& out, const NicLeg& in, Visit visit) {
  const std::size_t count = out.nics.size();
  for (std::size_t index = 0; index < count; ++index) {
    if (count == in.nics.size()) {
      visit(out.nics[index], in.nics[index], 1.0 / static_cast<double>(count));
      continue;
    }
    for (const int nic : in.nics) visit(out.nics[index], nic, 1.0 / static_cast<double>(count * in.nics.size()));
  }
}

/// Which NICs each of a job's GPUs uses, and how it reaches them. A GPU takes its part of the nearest NICs, so a job
/// on part of a host leaves the far ones idle. GPUs are given by slot.
class NicAccess {
 public:
  /// Requires a NIC in `rules` that is not `lost`. A leg that would use a lost one is spread over all the others.
  NicAccess(const HostPaths& paths, std::span<const int> gpus, const TransportRules& rules, std::span<const int> lost);

  [[nodiscard]] const NicLeg& sending(int from, int to, NicChoice choice) const;
  [[nodiscard]] const NicLeg& receiving(int slot) const { return receiving_[slot]; }

  /// Whether no other GPU of the job is nearer to this one's NICs.
  [[nodiscard]] bool is_near(int slot) const { return distances_[slot] == distances_[heads_[slot]]; }
  /// The GPU that stands for this one's NICs: the first of those nearest to them.
  [[nodiscard]] int head_of(int slot) const { return heads_[slot]; }

 private:
  void fail_over(const HostPaths& paths, std::span<const int> gpus, const TransportRules& rules,
                 std::span<const int> lost);
  std::vector<PathType> distances_;
  std::vector<int> heads_;
  std::vector<NicLeg> receiving_;
  std::vector<std::vector<NicLeg>> sending_;  ///< [from][the slot whose NICs send]
  bool pxn_for_send_recv_;
};

}  // namespace ringside
