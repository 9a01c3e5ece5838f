#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/support/case.hpp"
#include "tests/support/fabrics.hpp"

namespace ringside {
namespace {

using testing::Pair;
using testing::UnorderedElementsAre;

/// The share of a connection on each link between switches.
std::map<std::string, double> crossing(const Case& cluster, Rank from, Rank to, PathSpread spread = {}) {
  Route route;
  cluster.model.router().trace({from}, {to}, NicChoice::own, route, spread);
  std::map<std::string, double> shares;
  for (const auto& [link, weight] : route.links) {
    if (link >= cluster.scenario.topology().first_fabric_link())
      shares[cluster.scenario.topology().link_name(link)] += weight;
  }
  return shares;
}

long count_of(const Case& cluster, DeviceKind kind) { return cluster.scenario.topology().count_of(kind); }

TEST(Fabric, AFatTreeOfFourPortSwitchesIsTheTextbookOne) {
  // Al-Fares et al. (2008), k = 4: 16 hosts, 8 edge, 8 aggregation and 4 core switches, and 4 paths between pods.
  const Case tree{singles(16, "nodes_per_leaf = 2\nnodes_per_pod = 4")};
  EXPECT_EQ(count_of(tree, DeviceKind::leaf_switch), 8);
  EXPECT_EQ(count_of(tree, DeviceKind::spine_switch), 8);
  EXPECT_EQ(count_of(tree, DeviceKind::core_switch), 4);
  std::set<std::map<std::string, double>> paths;
  for (std::uint64_t key = 0; key < 100; ++key) paths.insert(crossing(tree, 0, 15, {1, key}));
  EXPECT_EQ(paths.size(), 4);
  EXPECT_THAT(crossing(tree, 0, 1), testing::IsEmpty());
  EXPECT_THAT(crossing(tree, 0, 2), UnorderedElementsAre(Pair("leaf0/uplinks", 1), Pair("leaf1/uplinks", 1)));
  EXPECT_THAT(crossing(tree, 0, 15), UnorderedElementsAre(Pair("leaf0/uplinks", 1), Pair("pod0/uplinks", 1),
                                                          Pair("pod3/uplinks", 1), Pair("leaf7/uplinks", 1)));
}

TEST(Fabric, ARailHasItsOwnLeavesAndARackSharesOne) {
  const std::string dgx = hosts(8, "H100", 8) + nics(8, 400) + "nodes_per_leaf = 4\n";
  EXPECT_THAT(crossing(Case{dgx}, 3, 8 + 3), testing::IsEmpty());
  EXPECT_THAT(crossing(Case{dgx}, 3, 32 + 5),
              UnorderedElementsAre(Pair("leaf3/uplinks", 1), Pair("leaf13/uplinks", 1)));
  EXPECT_THAT(crossing(Case{dgx + "topology = 'tor'"}, 3, 8 + 5), testing::IsEmpty());
  // Without a way between rails, the sender changes rail over NVLink.
  EXPECT_THAT(crossing(Case{dgx + "topology = 'rail-only'"}, 3, 32 + 5),
              UnorderedElementsAre(Pair("leaf5/uplinks", 1), Pair("leaf13/uplinks", 1)));
}

TEST(Fabric, ATorusTakesTheShorterWayAndSplitsTies) {
  const Case ring{singles(4, "topology = 'torus'\ndimensions = 4")};
  EXPECT_THAT(crossing(ring, 0, 3), UnorderedElementsAre(Pair("switch3-switch0", 1)));
  EXPECT_THAT(crossing(ring, 0, 2), UnorderedElementsAre(Pair("switch0-switch1", 0.5), Pair("switch1-switch2", 0.5),
                                                         Pair("switch2-switch3", 0.5), Pair("switch3-switch0", 0.5)));
  const Case broken{singles(4, "topology = 'torus'\ndimensions = 4") + fault("switch1-switch0")};
  EXPECT_THAT(crossing(broken, 0, 1),
              UnorderedElementsAre(Pair("switch1-switch2", 1), Pair("switch2-switch3", 1), Pair("switch3-switch0", 1)));
}

TEST(Fabric, TrafficGoesRoundADeadSwitchThatTheJobOnlyPassesThrough) {
  const Case ring{singles(5, "topology = 'torus'\ndimensions = 5") + fault("switch1") + job("hosts = 'node[0,2]'")};
  EXPECT_THAT(crossing(ring, 0, 1),
              UnorderedElementsAre(Pair("switch4-switch0", 1), Pair("switch3-switch4", 1), Pair("switch2-switch3", 1)));
}

TEST(Fabric, AListedOneSpreadsOverItsNextHopsByTheirRates) {
  const Case listed{singles(2, R"(switches = ["tor-ax, tor-bx", "up[0-1]"]
links = [{from = "node0/nic0", to = "tor-ax"}, {from = "tor-bx", to = "node1/nic0"},
         {from = "tor-ax, tor-bx", to = "up0", count = 2}, {from = "tor-ax tor-bx", to = "up1", rate = "800 Gb/s"}])")};
  EXPECT_THAT(crossing(listed, 0, 1),
              UnorderedElementsAre(Pair("tor-ax-up0#0", 0.25), Pair("tor-ax-up0#1", 0.25), Pair("tor-ax-up1", 0.5),
                                   Pair("tor-bx-up0#0", 0.25), Pair("tor-bx-up0#1", 0.25), Pair("tor-bx-up1", 0.5)));
}

std::string sample_fabric(int index) {
  const SampleFabric& fabric = sample_fabrics.at(index / 3);
  const char* dead =
      std::array{"", fabric.spare_link, fabric.spare_switch != nullptr ? fabric.spare_switch : ""}.at(index % 3);
  return singles(37, fabric.keys) + (*dead != '\0' ? fault(dead) : "");
}

class AnyFabric : public testing::TestWithParam<int> {
 protected:
  Case cluster{sample_fabric(GetParam())};
  const Topology& topology = cluster.scenario.topology();
  const Router& router = cluster.model.router();
};

TEST_P(AnyFabric, AHashedRouteIsAPathOfLiveCables) {
  for (int pair = 0; pair < 37 * 37; ++pair) {
    const DeviceId from = router.edge_of(pair / 37, 0);
    const DeviceId to = router.edge_of(pair % 37, 0);
    std::vector<LinkShare> links;
    router.fabric().route(from, to, pair * 0x9e3779b97f4a7c15, 1, links);
    std::map<DeviceId, double> balance;
    balance[from] += 1;
    balance[to] -= 1;
    for (const auto& [id, weight] : links) {
      ASSERT_FALSE(topology.link(id).is_dead() || topology.link(id).is_trunk) << topology.link_name(id);
      balance[topology.link(id).from] -= weight;
      balance[topology.link(id).to] += weight;
    }
    ASSERT_THAT(balance, testing::Each(Pair(testing::_, 0))) << from << " to " << to;
  }
}

TEST_P(AnyFabric, TheLoadOfAllPairsIsTheSumOfTheirRoutes) {
  std::mt19937 random(GetParam());
  const std::vector<double> nothing(topology.wiring().switches.size());
  AllPairsDemand demand{nothing, nothing};
  for (int host = 0; host < 37; ++host) {
    demand.sent[router.edge_of(host, 0)] += static_cast<double>(random() % 4);
    demand.received[router.edge_of(host, 0)] += static_cast<double>(random() % 4);
  }
  std::vector<LinkShare> routes;
  for (DeviceId from = 0; from < std::ssize(nothing); ++from) {
    for (DeviceId to = 0; to < std::ssize(nothing); ++to) {
      const double weight = demand.sent[from] * demand.received[to];
      if (weight > 0) router.fabric().route(from, to, std::nullopt, weight, routes);
    }
  }
  std::vector<double> expected(topology.wiring().links.size());
  for (const auto& [link, weight] : routes) expected[link - topology.first_fabric_link()] += weight;
  std::vector<double> loads(expected.size());
  router.fabric().load(demand, loads);
  EXPECT_THAT(loads, testing::Pointwise(testing::DoubleNear(1e-6), expected));
}

INSTANTIATE_TEST_SUITE_P(Samples, AnyFabric, testing::Range(0, 3 * static_cast<int>(sample_fabrics.size())),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ringside
