#pragma once

// Compiles a schedule on a topology into what the analytic engine needs: for each stage, the load on the busiest link
// of each class, and the longest chain of hops. The result holds for any message size and parameters.

#include <vector>

#include "model/routing/group.hpp"

namespace ringside {

class LinkLoads;

/// The busiest link of a class; links that a fault slows form classes of their own. A share is a fraction of the
/// collective's size: a link with a share of 1.5 carries 1.5 GB in a call of 1 GB.
struct ClassLoad {
  LinkClass link_class = LinkClass::pcie;
  LinkId link = 0;
  Bandwidth line_rate;
  double health = 1;
  double available = 1;             ///< the share of it that other jobs leave
  double share = 0;                 ///< what crosses it
  double reverse_share = 0;         ///< what crosses it the other way
  double reduced_share = 0;         ///< what crosses it and is reduced on arrival
  double one_channel_slowdown = 1;  ///< how much slower the class is when one channel carries everything
};

/// Phases that are pipelined into each other, reduced to a few numbers.
struct Stage {
  std::vector<ClassLoad> loads;
  Chain chain;
  double message_share = 0;  ///< the largest message of a hop, all channels together
  double kernel_share = 0;   ///< what the busiest GPU's kernel moves
  double reduced_share = 0;  ///< what the busiest GPU reduces
  int peers = 0;             ///< of the busiest GPU
  int network_peers = 0;
  bool staged = false;  ///< some traffic lacks GPUDirect RDMA
  bool through_nvswitch = false;
  bool multicast = false;  ///< an NVSwitch reduces or multicasts
  bool in_switch = false;  ///< it or a network switch does
  double connections = 0;  ///< for each stripe, of all groups
  double messages = 0;
};

/// A schedule on a topology, independent of size and parameters. Its stages run one after another.
struct CompiledSchedule {
  Algorithm algorithm = Algorithm::ring;
  Collective collective = Collective::all_reduce;
  int ranks = 1;
  std::vector<Stage> stages;
  ExpertRouting routing;
};

/// What other jobs put on a link.
struct OtherTraffic {
  double connections = 0;
  double utilisation = 0;  ///< if nothing held them up
};

/// The inputs of `compile`.
struct CompileInputs {
  Algorithm algorithm = Algorithm::ring;
  Collective collective = Collective::all_reduce;
  int channels = 1;
  std::span<const Group> groups;
  std::optional<EcmpHashing> hashing;
  int trial = 0;                         ///< of the hashing's seeds
  std::span<const OtherTraffic> others;  ///< by link, or empty
  ExpertRouting routing;                 ///< of dispatch and combine
};

/// Gets each stage, the loads of all links in blocks, and one block's fraction of the collective's size.
using StageVisitor = std::function<void(const Stage&, const LinkLoads&, double)>;

/// Takes time about linear in ranks.
[[nodiscard]] CompiledSchedule compile(const CompileInputs& what, const StageVisitor& visit = nullptr);

}  // namespace ringside
