#pragma once

// Turns the routes of transfers into the resources and legs of a FlowGraph.

#include <map>
#include <unordered_map>

#include "model/analytic/stage_costs.hpp"
#include "model/flow/flow_graph.hpp"

namespace ringside {

/// The graph of all calls, in which a link becomes a resource when a route first crosses it.
class LinkResources {
 public:
  explicit LinkResources(const Topology& topology) : topology_{topology}, of_link_(topology.link_count()) {}

  /// Replaces a route's links by resources. A resource's capacity includes the efficiency of its first user; a user
  /// with another efficiency gets a weight that makes up the difference.
  void translate(std::vector<LinkShare>& route, const PerLinkClass<double>& efficiency);
  /// A resource that is no link, and whose capacity is set later.
  [[nodiscard]] ResourceId add_pace();

  FlowGraph graph;
  std::vector<std::optional<LinkId>> links;  ///< by resource

 private:
  struct Entry {
    std::optional<ResourceId> resource;
    LinkClass link_class = LinkClass::pcie;
    double efficiency = 1;
  };

  const Topology& topology_;
  std::vector<Entry> of_link_;
};

/// Routes the transfers of one stage of one group.
class HopWriter {
 public:
  struct Hop {
    Legs legs{};
    Transport transport = Transport::gpu_link;
    Seconds delay;
  };

  HopWriter(LinkResources& resources, const Router& router, const Stage& stage, const StageCosts& costs, int stripes,
            PathSpread spread);

  /// The route of a stream that sends so much in all.
  [[nodiscard]] Hop add(const Transfer& transfer, Bytes sent);
  /// Gives like senders one rate, at which the busiest of them takes the time that the costs say.
  void set_paces();

 private:
  struct Sender {
    std::optional<ResourceId> pace;
    Bytes sent;
  };
  struct Paces {
    Seconds time;
    bool is_by_connection = false;
    std::vector<Sender> senders;  ///< [rank][stripe], or by connection
  };
  struct Leg {
    LegId id = 0;
    PathDelay delay;
    std::uint32_t port = 0;  ///< the same for ends that are cabled to the same switches
  };
  struct Receiver {
    int domain = 0;
    int slot = 0;
    std::optional<Leg> entry;
  };

  /// Null where there is no limit. The sender of a connection is the one whose route was stored last.
  [[nodiscard]] Sender* sender_of(const Transfer& transfer, Paces& paces) const;
  void pace(const Transfer& transfer, bool over_network);
  void count(const Transfer& transfer, bool over_network, Bytes sent);
  [[nodiscard]] Leg store_route(const Transfer* sender);
  [[nodiscard]] std::uint32_t port_of(Rank rank, const NicLeg& leg);
  [[nodiscard]] const Leg& exit_of(const Transfer& transfer);
  [[nodiscard]] const Leg& entry_of(Rank to);
  [[nodiscard]] Leg crossing_of(const Transfer& transfer, const Leg& exit, const Leg& entry);

  LinkResources& resources_;
  const Router& router_;
  const StageCosts& costs_;
  int stripes_;
  PathSpread spread_;
  std::array<Paces, 2> paces_;  ///< the GPU's, and the network proxy's
  Route route_;

  // Where ranks have many peers on the network, their routes share legs. Otherwise these are empty.
  std::vector<Receiver> receivers_;
  std::tuple<Rank, int, NicChoice> sender_;  ///< with its stripe
  std::vector<std::optional<Leg>> exits_;    ///< of that sender, by the receiver's slot
  std::unordered_map<std::uint64_t, Leg> crossings_;
  std::map<std::vector<DeviceId>, std::uint32_t> ports_;
};

}  // namespace ringside
