#include <gtest/gtest.h>

#include "tests/support/case.hpp"

namespace ringside {
namespace {

int channels_of(const std::string& text) { return Case{text}.model.conditions().channels.channels(Algorithm::ring); }

TEST(RingSearch, FindsTheChannelCountsThatNcclLogs) {
  EXPECT_EQ(channels_of(hosts(1, "A100", 8)), 24);
  EXPECT_EQ(channels_of(hosts(1, "H100", 8)), 24);
  EXPECT_EQ(channels_of(hosts(1, "H100", 2)), 24);
  EXPECT_EQ(channels_of(hosts(1, "V100", 8)), 12);
  EXPECT_EQ(channels_of(hosts(4, "H100", 8) + nics(8, 400)), 16);
  // From NCCL_DEBUG=INFO logs of argonne-lcf/alcf-nccl-tests, thomaslie210/NCCL_Test_Results and
  // mghpcc/aicr-benchmarks.
  EXPECT_EQ(channels_of(hosts(2, "A100", 4, "intra = 'nvlink-mesh'") + nics(2, 200, "slingshot") +
                        job("", "NCCL_NET_GDR_LEVEL = 'PHB'")),
            4);
  EXPECT_EQ(channels_of(hosts(2, "A100-PCIe", 1) + nics(1, 200)), 2);
  EXPECT_EQ(channels_of(hosts(1, "RTX PRO 6000", 8)), 2);
}

TEST(RingSearch, FindsTheRatesThatNcclLogs) {
  // "Pattern 4, nChannels 1, bw 24/24" and "Pattern 3, nChannels 1, bw 48/24" (thomaslie210/NCCL_Test_Results).
  const NcclGraphs pair = Case{hosts(2, "A100-PCIe", 1) + nics(1, 200)}.model.graphs();
  EXPECT_EQ(pair.ring.network, gigabytes_per_second(24));
  EXPECT_EQ(pair.tree.local, gigabytes_per_second(48));
  EXPECT_EQ(pair.tree.network, gigabytes_per_second(24));
  // NVIDIA/nccl issue 1197.
  const NcclGraphs hgx = Case{hosts(1, "H100", 8)}.model.graphs();
  EXPECT_EQ(hgx.ring.channels, 12);
  EXPECT_EQ(hgx.ring.local, gigabytes_per_second(30));
  EXPECT_EQ(hgx.nvls.channels, 8);
  EXPECT_EQ(hgx.nvls.local, gigabytes_per_second(40));
  EXPECT_EQ(hgx.nvls.network, gigabytes_per_second(60));
}

TEST(RingSearch, LeavesThroughPxnWhereOnlyOneGpuIsNearTheNic) {
  const NcclGraphs graphs = Case{hosts(2, "H100", 8, "pcie_switches = 8") + nics(1, 400)}.model.graphs();
  EXPECT_EQ(graphs.network_type, PathType::pxn);
  EXPECT_FALSE(graphs.staged);
}

TEST(RingSearch, LeavesNoNicIdleWherePcieIsTheLimit) {
  // Four rings of 48 GB/s would carry as much as eight of 24, but sockets reach neither rate.
  for (const int gigabits : {100, 400}) {
    EXPECT_EQ(Case{hosts(4, "H100", 8) + nics(8, gigabits, "tcp")}.model.graphs().layout.distinct_channels(), 8);
  }
}

TEST(RingSearch, CrossesRailsOnlyToCarryMore) {
  // Two A100 share a switch with two NICs, so either can send through the NIC that the other received from.
  EXPECT_EQ(Case{hosts(3, "A100", 8) + nics(8, 200)}.model.graphs().layout.ring_exit, NicChoice::rail);
  EXPECT_EQ(Case{hosts(3, "H100", 8) + nics(8, 400)}.model.graphs().layout.ring_exit, NicChoice::own);
}

TEST(RingSearch, HandlesALastDomainThatIsPartlyFilled) {
  const Layout layout = Case{hosts(20, "GB200", 4) + nics(4, 400)}.model.graphs().layout;
  ASSERT_EQ(layout.island_count(), 2);
  EXPECT_EQ(layout.order(layout.islands[0], 0).size(), 72);
  EXPECT_EQ(layout.order(layout.islands[1], 0).size(), 8);
}

}  // namespace
}  // namespace ringside
