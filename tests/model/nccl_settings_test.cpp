#include <gmock/gmock.h>

#include "tests/support/case.hpp"

namespace ringside {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Bytes large_size = gibibytes(8);

std::string dgx_with_env(int nodes, const std::string& env, const std::string& keys = "") {
  return hosts(nodes, "H100", 8) + nics(8, 400) + job(keys, env);
}

double ideal_ring(int nodes, const std::string& env) {
  return Case{dgx_with_env(nodes, env, "algorithm = 'ring'\nprotocol = 'Simple'")}.ideal().busbw(large_size);
}

TEST(NcclAlgo, RemovesCandidates) {
  EXPECT_EQ(Case{dgx_with_env(1, "NCCL_ALGO = 'ring,TREE'")}.pick(large_size), "Ring/Simple");
  EXPECT_EQ(Case{dgx_with_env(1, "NCCL_ALGO = '^ring,nvls'")}.pick(large_size), "Tree/Simple");
  EXPECT_EQ(Case{dgx_with_env(1, "NCCL_NVLS_ENABLE = 0")}.pick(large_size), "Ring/Simple");
  EXPECT_EQ(Case{dgx_with_env(1, "NCCL_ALGO = 'Ring'\nNCCL_PROTO = 'LL128'")}.pick(bytes(8)), "Ring/LL128");
}

TEST(NcclAlgo, TakesAListForEachCollective) {
  Case mixed{dgx_with_env(1, "NCCL_ALGO = 'ring;allreduce:^ring,nvls'")};
  EXPECT_EQ(mixed.pick(large_size), "Tree/Simple");
  EXPECT_EQ(mixed.pick(large_size, Collective::all_gather), "Ring/Simple");
}

TEST(NcclAlgo, LeavesSendsAndReceivesAlone) {
  EXPECT_EQ(Case{dgx_with_env(2, "NCCL_ALGO = 'Tree'\nNCCL_PROTO = 'LL'")}.pick(large_size, Collective::alltoall),
            "Direct/Simple");
}

TEST(NcclAlgo, ADeadEndFailsFrom224AndFallsBackToRingBefore) {
  EXPECT_THAT(
      error_of([] { (void)Case{dgx_with_env(1, "NCCL_ALGO = 'Tree'")}.pick(large_size, Collective::all_gather); }),
      HasSubstr("nothing to run all_gather"));
  EXPECT_THAT(error_of([] { Case{dgx_with_env(1, "NCCL_ALGO = 'Rign'")}.ideal(); }), HasSubstr("did you mean 'Ring'"));
  Case old{dgx_with_env(1, "NCCL_ALGO = 'Tree'", "nccl = '2.21.5'")};
  EXPECT_EQ(old.pick(large_size, Collective::all_gather), "Ring/Simple");
  EXPECT_THAT(old.warnings.messages(), ElementsAre(HasSubstr("falls back to Ring")));
}

TEST(NcclSettings, CollnetNeedsItsSwitchAndItsVariable) {
  EXPECT_EQ(Case{dgx_with_env(8, "NCCL_COLLNET_ENABLE = 1")}.pick(large_size), "NVLS/Simple");
  EXPECT_EQ(Case{dgx_with_env(8, "")}.pick(large_size), "Ring/Simple");
  EXPECT_EQ(Case{hosts(8, "H100", 8) + nics(8, 400, "roce") + job("", "NCCL_COLLNET_ENABLE = 1")}.pick(large_size),
            "Ring/Simple");
}

TEST(NcclSettings, TheMaximumTruncatesChannelsAndThenTheMinimumPads) {
  const auto channels = [](const std::string& env) {
    return Case{dgx_with_env(1, env, "algorithm = 'ring'")}.predict(large_size).timing.channels;
  };
  EXPECT_EQ(channels("NCCL_MAX_NCHANNELS = 8\nNCCL_MAX_CTAS = 4"), 4);
  EXPECT_EQ(channels("NCCL_MIN_CTAS = '0x20'"), 32);
  EXPECT_EQ(channels("NCCL_MAX_NCHANNELS = 4\nNCCL_MIN_NCHANNELS = 8"), 8);
  EXPECT_NEAR(ideal_ring(4, "NCCL_MAX_NCHANNELS = 2"), 2 * 50, 1e-6);
}

TEST(NcclSettings, IbHcaSelectsNics) {
  EXPECT_NEAR(ideal_ring(4, "NCCL_IB_HCA = 'mlx5'"), 8 * 50, 1e-6);
  EXPECT_NEAR(ideal_ring(4, "NCCL_IB_HCA = '=mlx5_0:1,mlx5_4:1'"), 2 * 50, 1e-6);
  EXPECT_NEAR(ideal_ring(4, "NCCL_IB_HCA = '^mlx5_1,mlx5_2'"), 6 * 50, 1e-6);
  EXPECT_NEAR(ideal_ring(4, "NCCL_IB_HCA = 'ibp0,ibp1,ibp2,ibp3'"), 4 * 50, 1e-6);
  const Case single{hosts(2, "H100", 8) + nics(1, 400) + job("", "NCCL_IB_HCA = '^mlx5_0'")};
  EXPECT_THAT(single.warnings.messages(), ElementsAre(HasSubstr("taken to leave 1 of 1")));
  // Without "=", mlx5_1 is a prefix of mlx5_10.
  const std::string named = hosts(2, "H100", 8) + nics(3, 400) + "nic_names = ['mlx5_0', 'mlx5_1', 'mlx5_10']\n";
  EXPECT_THAT(Case{named + job("", "NCCL_IB_HCA = 'mlx5_1'")}.scenario.nccl.transports.nics, ElementsAre(1, 2));
  EXPECT_THAT(Case{named + job("", "NCCL_IB_HCA = '=mlx5_1'")}.scenario.nccl.transports.nics, ElementsAre(1));
}

TEST(NcclSettings, WithoutGpuDirectRdmaTrafficCrossesASwitchsUplinkTwice) {
  const auto busbw = [](const std::string& level) {
    return Case{hosts(4, "V100", 8) + nics(1, 100) + job("", "NCCL_NET_GDR_LEVEL = " + level)}.ideal().busbw(
        large_size);
  };
  const double pcie3 = 16 * 8 * (128.0 / 130) / 8;
  EXPECT_NEAR(busbw("'LOC'"), pcie3 / 2, 1e-6);
  EXPECT_NEAR(busbw("0"), pcie3 / 2, 1e-6);
  EXPECT_NEAR(busbw("1"), 12.5, 1e-6);
}

TEST(NcclSettings, TurningRdmaOffLeavesSockets) {
  Case sockets{dgx_with_env(4, "NCCL_IB_DISABLE = 1\nNCCL_SOCKET_IFNAME = 'ib0'", "algorithm = 'ring'")};
  EXPECT_NEAR(sockets.ideal().set("link.tcp.nic_limit", 3e9).busbw(large_size), 3, 1e-6);
}

TEST(NcclSettings, TurningP2pOffTurnsNvlinkOffToo) {
  EXPECT_EQ(Case{dgx_with_env(1, "NCCL_P2P_DISABLE = 1\nNCCL_P2P_LEVEL = 'SYS'")}.model.router().transport(0, 1),
            Transport::shared_memory);
  EXPECT_EQ(Case{dgx_with_env(2, "NCCL_P2P_DISABLE = 1\nNCCL_SHM_DISABLE = 1")}.model.graphs().layout.island_count(),
            16);
  EXPECT_EQ(Case{hosts(1, "L40S", 8) + job("", "NCCL_P2P_LEVEL = 'SYS'")}.model.router().transport(0, 7),
            Transport::pcie);
}

TEST(NcclSettings, StayingOnTheRailCostsAnNvlinkHop) {
  EXPECT_EQ(Case{dgx_with_env(2, "")}.model.graphs().network_type, PathType::pix);
  EXPECT_EQ(Case{dgx_with_env(2, "NCCL_CROSS_NIC = 0")}.model.graphs().network_type, PathType::pxn);
}

TEST(NcclSettings, WithoutPxnTheRootScattersThroughOneNic) {
  // 24 of 32 shares leave by the root's 50 GB/s; busbw counts 31.
  EXPECT_NEAR(Case{dgx_with_env(4, "NCCL_PXN_DISABLE = 1")}.ideal().busbw(large_size, Collective::scatter),
              50.0 * 31 / 24, 1e-6);
}

TEST(NcclSettings, BuffsizeScalesSlicesAndTakesNoSuffix) {
  const auto slice = [](const std::string& env) {
    return Case{dgx_with_env(1, env)}
        .model.conditions()
        .channels.slice_collective({Algorithm::tree, Protocol::simple}, Collective::all_reduce, large_size, large_size)
        .slice;
  };
  EXPECT_EQ(slice(""), kibibytes(512));
  EXPECT_EQ(slice("NCCL_BUFFSIZE = 8388608"), mebibytes(1));
  EXPECT_THAT(error_of([&] { slice("NCCL_BUFFSIZE = '8M'"); }), HasSubstr("which NCCL reads as 8"));
}

TEST(NcclSettings, HarmlessVariablesPassAndOthersAreFlagged) {
  const Case pasted{dgx_with_env(
      2,
      "NCCL_IB_GID_INDEX = 3\nNCCL_IB_TC = 41\nNCCL_IB_TIMEOUT = '22'\nNCCL_DEBUG = 'INFO'\nNCCL_DEBUG_SUBSYS = "
      "'INIT'\n"
      "NCCL_SOCKET_IFNAME = 'eth0'\nNCCL_IB_QPS_PER_CONNECTION = 4\nLD_LIBRARY_PATH = '/opt/lib'\nUCX_TLS = 'tcp'")};
  EXPECT_THAT(pasted.warnings.messages(), IsEmpty());
  EXPECT_THAT(
      Case{dgx_with_env(2, "NCCL_NTHREADS = 256\nNCCL_ALG = 'Ring'\nNCCL_P2P_LEVEL = 'sys'")}.warnings.messages(),
      testing::UnorderedElementsAre(HasSubstr("NCCL_NTHREADS is not modelled"), HasSubstr("did you mean NCCL_ALGO"),
                                    HasSubstr("did you mean 'SYS'")));
}

TEST(NcclSettings, ASettingThatCannotActHereGetsAWarning) {
  const std::string efa = hosts(2, "A100", 8) + nics(4, 100, "efa");
  for (const std::string& text :
       {efa + job("", "NCCL_IB_HCA = 'mlx5_0'"), efa + job("", "NCCL_IB_DISABLE = 1"),
        efa + job("", "NCCL_NVLS_ENABLE = 1"), efa + job("", "NCCL_COLLNET_ENABLE = 1"),
        dgx_with_env(2, "NCCL_NET = 'Sockt'"), dgx_with_env(2, "NCCL_MIN_NCHANNELS = 128"),
        dgx_with_env(2, "NCCL_ALGO = 'Tree'", "collectives = 'alltoall'"),
        dgx_with_env(2, "NCCL_ALGO = 'Tree'", "algorithm = 'ring'"),
        dgx_with_env(2, "NCCL_PROTO = 'LL'", "protocol = 'Simple'"),
        dgx_with_env(2, "", "nodes = 1") + "[[fault]]\nlink = 'node1/nic0'\nefficiency = 0.5"}) {
    EXPECT_EQ(Case{text}.warnings.messages().size(), 1) << text;
  }
}

TEST(NcclVersion, ReadsItsUsualSpellings) {
  for (const char* text : {"'2.21.5'", "'v2.21.5-1'", "'2.21.5+cuda12.4'", "22105"}) {
    EXPECT_EQ(Case{dgx_with_env(1, "", std::string{"nccl = "} + text)}.scenario.nccl.version.text(), "2.21.5") << text;
  }
  EXPECT_THAT(error_of([] { Case{dgx_with_env(1, "", "nccl = 2.20")}.ideal(); }), HasSubstr("in quotes"));
  EXPECT_THAT(Case{dgx_with_env(1, "", "nccl = '2.45'")}.warnings.messages(),
              ElementsAre(HasSubstr("newer than the model")));
}

TEST(NcclChannels, OnlyTheLimitOnBlocksBindsNvls) {
  const auto channels = [](const std::string& env, const std::string& release, Collective collective) {
    return Case{dgx_with_env(1, env, "nccl = '" + release + "'")}.predict(large_size, collective).timing.channels;
  };
  EXPECT_EQ(channels("NCCL_MAX_NCHANNELS = 4", "2.30", Collective::all_reduce), 16);
  EXPECT_EQ(channels("NCCL_MAX_CTAS = 4", "2.30", Collective::all_reduce), 4);
  EXPECT_EQ(channels("NCCL_MAX_NCHANNELS = 4", "2.30", Collective::broadcast), 4);
  // From 2.22 to 2.27, rings get NVLS's channels too.
  EXPECT_EQ(channels("NCCL_MAX_NCHANNELS = 4", "2.27.7", Collective::broadcast), 16);
}

TEST(NcclChannels, ANetworkPeerGetsThoseOfItsRelease) {
  const auto channels = [](int nodes, const std::string& release) {
    return Case{dgx_with_env(nodes, "", "nccl = '" + release + "'")}
        .predict(large_size, Collective::sendrecv)
        .timing.channels;
  };
  EXPECT_EQ(channels(16, "2.19.3"), 2);
  EXPECT_EQ(channels(16, "2.28.9"), 1);
  // ceil(50 / 14) = 4, halved until it times 128 / 8 peers fits 16 channels; from 2.30 nccl-tests states 2 peers.
  EXPECT_EQ(channels(4, "2.29.7"), 4);
  EXPECT_EQ(channels(16, "2.29.7"), 1);
  EXPECT_EQ(channels(16, "2.30.7"), 4);
}

TEST(NcclChannels, ASmallBufferMakesEachWaitForItsHop) {
  // 12 channels each hand over 16 KiB in 4 us, and a kernel moves 7/4 of the size where busbw counts 6/4.
  Case mesh{hosts(1, "V100", 4) + job("algorithm = 'ring'\nprotocol = 'Simple'", "NCCL_BUFFSIZE = 65536")};
  EXPECT_NEAR(mesh.ideal().set("link.nvlink.volta.simple.latency", 4e-6).busbw(large_size), 12 * 16.384 / 4 * 6 / 7,
              0.1);
}

TEST(NcclChannels, RcclRunsThoseOfItsTables) {
  for (const auto& [gpus, channels] : {std::pair{8, 56}, {4, 24}, {2, 32}})
    EXPECT_EQ(Case{hosts(1, "MI300X", gpus)}.predict(large_size).timing.channels, channels) << gpus;
}

TEST(NcclSettings, AreReadAsStrictlyAsNcclReadsThem) {
  EXPECT_THAT(error_of([] { Case{dgx_with_env(1, "NCCL_ALGO = 'Ring, Tree'")}.ideal(); }), HasSubstr("NCCL_ALGO"));
  EXPECT_THAT(Case{dgx_with_env(1, "NCCL_P2P_DISABLE = 2")}.warnings.messages(), ElementsAre(HasSubstr("write 1")));
}

}  // namespace
}  // namespace ringside
