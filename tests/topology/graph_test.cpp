#include <gmock/gmock.h>

#include <algorithm>

#include <set>

#include "tests/support/case.hpp"
#include "topology/host_paths.hpp"

namespace ringside {
namespace {

using testing::ElementsAre;

std::vector<std::string> names_along(const Case& cluster, Rank from, Rank to, NicChoice choice) {
  Route route;
  cluster.model.router().trace({from}, {to}, choice, route);
  std::vector<std::string> names;
  names.reserve(route.links.size());
  for (const LinkShare& share : route.links) {
    names.push_back(cluster.scenario.topology().link_name(share.link));
  }
  return names;
}

/// A row of `nvidia-smi topo -m`.
std::string matrix_row(const Case& cluster, int from) {
  const Topology& topology = cluster.scenario.topology();
  const GpuPreset& host = cluster.scenario.cluster().host;
  const HostPaths paths{topology};
  std::string row;
  for (int to = 0; to < host.gpus_per_node; ++to) {
    const auto path = paths.over_gpu_links(from, to);
    if (path && path->type == PathType::nvl) {
      row += "NV" + std::to_string(static_cast<int>(topology.link(path->links[0]).line_rate / host.link_rate));
    } else {
      row += path_type_names[paths.over_pcie(paths.gpu(from), paths.gpu(to)).type];
    }
    row += " ";
  }
  return row;
}

TEST(Graph, HostsMatchWhatNvidiaSmiShows) {
  // A DGX-1 (microsoft/msccl-tools), an HGX A100 4-GPU board, and a p4d (aws/aws-k8s-tester).
  const Case cube{hosts(1, "V100", 8)};
  EXPECT_EQ(matrix_row(cube, 0), "LOC NV1 NV1 NV2 NV2 SYS SYS SYS ");
  EXPECT_EQ(matrix_row(cube, 6), "SYS SYS NV1 SYS NV1 NV2 LOC NV2 ");
  EXPECT_EQ(matrix_row(Case{hosts(1, "A100", 4, "intra = 'nvlink-mesh'")}, 1), "NV4 LOC NV4 NV4 ");
  EXPECT_EQ(matrix_row(Case{hosts(1, "A100", 8)}, 0), "LOC NV12 NV12 NV12 NV12 NV12 NV12 NV12 ");
  EXPECT_EQ(matrix_row(Case{hosts(1, "L40S", 8)}, 0), "LOC PIX PHB PHB SYS SYS SYS SYS ");
  EXPECT_EQ(matrix_row(Case{hosts(1, "H100-NVL", 4)}, 2), "PHB PHB LOC NV12 ");
}

TEST(Graph, AnNvlinkDomainSharesOneSwitch) {
  const Case racks{hosts(20, "GB200", 4) + nics(4, 400)};
  EXPECT_EQ(racks.scenario.topology().count_of(DeviceKind::nvswitch), 2);
  EXPECT_THAT(names_along(racks, 0, 71, NicChoice::own), ElementsAre("node0/gpu0/nvlink", "node17/gpu3/nvlink"));
  EXPECT_EQ(racks.model.router().transport(71, 72), Transport::network);
}

TEST(Graph, EachLinkLeavesTheDeviceThatListsIt) {
  const Case racks{hosts(5, "GB200", 2, "nvlink_domain = 4") + nics(2, 400) + "nodes_per_leaf = 2\n" +
                   "[[fault]]\nlink = 'node3/nic1'\nefficiency = 0.5\n"};
  const Topology& topology = racks.scenario.topology();
  std::vector<LinkId> listed;
  for (DeviceId device = 0; device < topology.device_count(); ++device) {
    for (const LinkId link : topology.links_from(device))
      EXPECT_EQ(topology.link(listed.emplace_back(link)).from, device);
  }
  EXPECT_EQ(std::ssize(listed), topology.link_count() - 2 * std::ssize(topology.wiring().trunks));
  const auto ends_of = [&](const std::string& name) {
    const Link link =
        topology.link(*std::ranges::find(listed, name, [&](LinkId id) { return topology.link_name(id); }));
    return std::set{topology.device_name(link.from), topology.device_name(link.to)};
  };
  EXPECT_EQ(ends_of("node4/gpu1/nvlink"), (std::set<std::string>{"node4/gpu1", "nvswitch2"}));
  EXPECT_EQ(ends_of("node3/nic1"), (std::set<std::string>{"node3/nic1", "leaf3"}));
}

TEST(Graph, PxnKeepsTrafficOnTheReceiversRail) {
  const Case dgx{hosts(2, "H100", 8) + nics(8, 400)};
  EXPECT_THAT(
      names_along(dgx, 0, 11, NicChoice::rail_by_relay),
      testing::UnorderedElementsAre("node0/gpu0/nvlink", "node0/gpu3/nvlink", "node0/gpu3/pcie", "node0/nic3/pcie",
                                    "node0/nic3", "node1/nic3", "node1/nic3/pcie", "node1/gpu3/pcie"));
  EXPECT_THAT(names_along(dgx, 0, 11, NicChoice::own),
              testing::IsSupersetOf({"node0/nic0", "rail0", "rail3", "node1/nic3"}));
}

TEST(Graph, WithoutP2pTrafficCrossesHostMemory) {
  EXPECT_THAT(names_along(Case{hosts(1, "RTX 4090", 2)}, 0, 1, NicChoice::own),
              ElementsAre("node0/gpu0/pcie", "node0/memory0", "node0/memory0", "node0/gpu1/pcie"));
  EXPECT_THAT(names_along(Case{hosts(1, "L4", 2)}, 0, 1, NicChoice::own),
              ElementsAre("node0/gpu0/pcie", "node0/gpu1/pcie"));
}

TEST(Graph, EachGpuTakesItsNearestNics) {
  EXPECT_THAT(Case{hosts(2, "H100", 8) + nics(32, 100, "efa")}.model.router().nics().receiving(1).nics,
              ElementsAre(4, 5, 6, 7));
  const Case sparse{hosts(2, "A100", 8) + nics(2, 200)};
  EXPECT_THAT(sparse.model.graphs().layout.designs[0].heads, ElementsAre(0, 4));
  EXPECT_TRUE(sparse.model.router().nics().receiving(2).staged);
  EXPECT_EQ(sparse.model.router().nics().sending(2, 2, NicChoice::own).type, PathType::pxn);
}

}  // namespace
}  // namespace ringside
