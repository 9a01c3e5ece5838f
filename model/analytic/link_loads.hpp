#pragma once

#include <vector>

#include "model/routing/router.hpp"
#include "model/schedule/pattern.hpp"

namespace ringside {

/// Sums the traffic of patterns, in blocks, on the links of their routes.
class LinkLoads final : public DemandSink {
 public:
  struct LinkTotal {
    double blocks = 0;
    double reduced = 0;  ///< of them, those that are reduced on arrival
  };

  struct RankTotal {
    double sends = 0;  ///< flows, not blocks
    double receives = 0;
    double network_sends = 0;
    double network_receives = 0;
    double reduced = 0;  ///< blocks
  };

  explicit LinkLoads(const Router& router);

  Transport add(const Flow& flow) override;
  Chain add_all_pairs(NicChoice nic) override;

  [[nodiscard]] const std::vector<LinkTotal>& links() const { return links_; }
  [[nodiscard]] const std::vector<RankTotal>& ranks() const { return ranks_; }
  [[nodiscard]] int largest_message() const { return largest_message_; }
  [[nodiscard]] bool staged() const { return staged_; }
  [[nodiscard]] bool uses_multicast() const { return uses_multicast_; }

 private:
  void add_half(const std::vector<LinkShare>& half, double blocks, bool reduces);
  /// Traffic between `rank` and each GPU of `hosts` hosts that are reached as `peer_host` is.
  Chain add_remote_pairs(Rank rank, Rank peer_host, int hosts, NicChoice nic);

  const Router& router_;
  std::vector<LinkTotal> links_;
  std::vector<RankTotal> ranks_;
  Route route_;
  int largest_message_ = 0;
  bool staged_ = false;
  bool uses_multicast_ = false;
};

}  // namespace ringside
