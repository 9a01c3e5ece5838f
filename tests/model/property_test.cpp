#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>

#include "model/analytic/link_loads.hpp"
#include "model/schedule/checker.hpp"
#include "tests/support/case.hpp"
#include "tests/support/fabrics.hpp"

namespace ringside {
namespace {

std::string random_scenario(int seed, int nic_speedup = 1) {
  std::mt19937 random(seed);
  const auto any = [&]<class Item>(std::initializer_list<Item> items) {
    return items.begin()[random() % items.size()];
  };
  const auto [gpu, gpus, more] = any({std::tuple{"H100", 8, ""},
                                      {"A100", 4, "intra = 'nvlink-mesh'"},
                                      {"V100", 8, ""},
                                      {"GB200", 2, "nvlink_domain = 4"},
                                      {"GH200", 4, ""},
                                      {"L40S", 8, ""},
                                      {"RTX 4090", 3, ""},
                                      {"H100-NVL", 4, ""},
                                      {"MI300X", 4, ""}});
  const int nodes = any({1, 2, 3, 5});
  const int nic_count = any({1, 2, 3, 8, 16});
  const int gigabits = any({25, 200, 400}) * nic_speedup;
  const char* kind = any({"ib", "ib", "efa", "slingshot", "tcp"});
  const int ranks_per_node = std::max(nodes == 1 ? 2 : 1, std::min(gpus, any({1, 3, 4, 4, 8})));
  const char* env = any({"", "", "NCCL_CROSS_NIC = 0", "NCCL_PXN_DISABLE = 1", "NCCL_P2P_DISABLE = 1",
                         "NCCL_SHM_DISABLE = 1", "NCCL_MAX_NCHANNELS = 3", "NCCL_NET_GDR_LEVEL = 'SYS'"});
  const std::string fabric = seed % 2 == 0 ? "" : sample_fabrics.at(seed / 2 % sample_fabrics.size()).keys;
  return hosts(nodes, gpu, gpus, more) + nics(nic_count, gigabits, kind) + fabric +
         job(fmt::format("ranks_per_node = {}", ranks_per_node), env);
}

/// Follows single transfers: the load on each link, and the longest chain that any block takes.
struct Replay {
  Replay(const Pattern& pattern, const Router& router, int shares) : blocks(router.topology().link_count()) {
    std::map<int, std::vector<Transfer>> steps;
    pattern.transfers([&](const Transfer& transfer) { steps[transfer.step].push_back(transfer); });
    std::map<std::pair<Endpoint, int>, Chain> chains;
    for (const auto& [step, transfers] : steps) {
      auto before = chains;
      for (const Transfer& transfer : transfers) {
        const Chain hop = carry(transfer, router);
        for (int index = 0; index < transfer.blocks.count; ++index) {
          const int share = (transfer.blocks.first + index * transfer.blocks.stride) % shares;
          Chain& chain = chains[{transfer.to, transfer.lands_in.value_or(share)}];
          chain = longer(chain, before[{transfer.from, share}] + hop);
          longest = longer(longest, chain);
        }
      }
    }
  }

  /// A pass through a switch is one hop, counted on the way out.
  Chain carry(const Transfer& transfer, const Router& router) {
    Route route;
    router.trace(transfer.from, transfer.to, transfer.nic, route);
    for (const auto& [link, weight] : route.links) blocks[link] += weight * transfer.blocks.count;
    return transfer.to.is_rank() ? Chain::of(route.transport) : Chain{};
  }

  std::vector<double> blocks;
  Chain longest;
};

void expect_same_views(const Pattern& pattern, const Router& router, int shares) {
  LinkLoads loads{router};
  const Chain chain = pattern.demand(loads);
  const Replay replay{pattern, router, shares};
  EXPECT_EQ(longer(chain, replay.longest), chain);
  EXPECT_EQ(longer(replay.longest, chain), replay.longest);
  for (LinkId link = 0; link < std::ssize(replay.blocks); ++link) {
    ASSERT_NEAR(loads.links().of(link).blocks, replay.blocks[link], 1e-6) << router.topology().link_name(link);
  }
}

class RandomCluster : public testing::TestWithParam<int> {
 protected:
  void for_each_candidate(const std::function<void(Collective, Predictor&, Option)>& check) {
    SCOPED_TRACE(text);
    for (const Collective collective : benchmark_names.values()) {
      Predictor predictor{cluster.model, collective, cluster.warnings};
      for (const Candidate& candidate : predictor.candidates()) {
        SCOPED_TRACE(fmt::format("{} {}/{}", collective_names[collective], algorithm_names[candidate.option.algorithm],
                                 protocol_names[candidate.option.protocol]));
        check(collective, predictor, candidate.option);
      }
    }
  }

  std::string text = random_scenario(GetParam());
  Case cluster{text};
};

TEST_P(RandomCluster, SchedulesAreCorrectAndTheirDemandIsTheSumOfTheirTransfers) {
  for_each_candidate([&](Collective collective, Predictor& /*predictor*/, Option option) {
    if (option.protocol != Protocol::simple) return;
    const Schedule schedule = make_schedule(option.algorithm, collective, cluster.model.graphs().layout, 2);
    EXPECT_EQ(find_flaw(schedule), std::nullopt);
    for (const Phase& phase : schedule.phases) {
      for (const auto& pattern : phase.patterns) expect_same_views(*pattern, cluster.model.router(), schedule.shares);
    }
  });
}

TEST_P(RandomCluster, NothingBeatsTheWireAndAFaultNeverHelps) {
  Case sick{text + "[[fault]]\nlink = 'node0/nic0'\nefficiency = 0.3\n"};
  const Parameters& parameters = cluster.scenario.parameters;
  for_each_candidate([&](Collective collective, Predictor& predictor, Option option) {
    Predictor slowed{sick.model, collective, sick.warnings};
    for (Bytes size = bytes(1); size < gibibytes(64); size = size * 37) {
      const Prediction prediction = predictor.predict(option, size, parameters);
      ASSERT_TRUE(std::isfinite(prediction.high.value()));
      EXPECT_TRUE(prediction.timing.wire <= prediction.low && prediction.low < prediction.time() &&
                  prediction.time() < prediction.high);
      EXPECT_GE(slowed.predict(option, size, parameters).time() / prediction.time(), 1 - 1e-9);
    }
  });
}

TEST_P(RandomCluster, MoreBandwidthOnAnyLinkIsNeverSlower) {
  std::mt19937 random(GetParam());
  const Topology& topology = cluster.scenario.topology();
  const std::string link = topology.link_name(static_cast<LinkId>(random() % topology.link_count()));
  const double share = std::uniform_real_distribution{0.02, 0.5}(random);
  Case slow{text + fault(link, fmt::format("efficiency = {}", share))};
  Case faster{text + fault(link, fmt::format("efficiency = {}", share * 1.5))};
  const Parameters& parameters = cluster.scenario.parameters;
  for_each_candidate([&](Collective collective, Predictor& /*predictor*/, Option option) {
    Predictor before{slow.model, collective, slow.warnings};
    Predictor after{faster.model, collective, faster.warnings};
    for (Bytes size = bytes(1); size < gibibytes(64); size = size * 37) {
      EXPECT_LE(after.predict(option, size, parameters).time() / before.predict(option, size, parameters).time(),
                1 + 1e-9)
          << link << " at " << format_size(size);
    }
  });
}

TEST_P(RandomCluster, TwiceTheNicRateIsSlowerOnlyWhereNcclRunsSomethingElse) {
  Case faster{random_scenario(GetParam(), 2)};
  const Layout& rings = cluster.model.graphs().layout;
  const Layout& new_rings = faster.model.graphs().layout;
  const bool same_rings =
      rings.ring_exit == new_rings.ring_exit && rings.designs.front().orders == new_rings.designs.front().orders;
  for (const Collective collective : benchmark_names.values()) {
    for (Bytes size = bytes(1); size < gibibytes(64); size = size * 7) {
      const Prediction before = cluster.predict(size, collective);
      const Prediction after = faster.predict(size, collective);
      if (before.algorithm != after.algorithm || before.timing.protocol != after.timing.protocol ||
          before.timing.channels != after.timing.channels)
        continue;
      EXPECT_LE(after.time() / before.time(), same_rings ? 1 + 1e-9 : 1.25)
          << text << collective_names[collective] << " of " << format_size(size);
    }
  }
}

TEST(FasterNics, LeaveH800sRingsSpreadOverAllGpus) {
  const auto time = [](int gigabits) {
    return Case{hosts(24, "H800", 8) + nics(8, gigabits) + job("nccl = '2.18'")}
        .predict(gibibytes(1), Collective::all_gather)
        .time();
  };
  EXPECT_LE(time(400), time(200));
}

TEST_P(RandomCluster, NoHigherRateOrEfficiencyIsSlower) {
  std::mt19937 random(GetParam());
  const Parameters& usual = cluster.scenario.parameters;
  Parameters raised = usual;
  for (std::size_t index = 0; index < usual.registry().size(); ++index) {
    const ParameterSpec& spec = usual.registry()[index];
    if ((spec.unit == ParameterUnit::rate || spec.name.ends_with("efficiency")) && random() % 2 == 0)
      raised.set(index, std::min(spec.most, usual.at(index) * 1.5));
  }
  for_each_candidate([&](Collective /*collective*/, Predictor& predictor, Option option) {
    for (Bytes size = bytes(1); size < gibibytes(64); size = size * 37) {
      EXPECT_LE(predictor.predict(option, size, raised).time() / predictor.predict(option, size, usual).time(),
                1 + 1e-9)
          << format_size(size);
    }
  });
}

TEST_P(RandomCluster, TheFlowEngineTimesEveryTransferAndFillsNoLinkBeyondItsRate) {
  const Parameters& parameters = cluster.scenario.parameters;
  for_each_candidate([&](Collective collective, Predictor& predictor, Option option) {
    if (option.protocol != Protocol::simple) return;
    const auto run_of = [&](Bytes size) {
      return FlowRun{{&cluster.model, &predictor.compiled(option.algorithm), option.protocol, size},
                     predictor.background(),
                     parameters};
    };
    // So small a message is not cut into pieces.
    const FlowResult tiny = run_of(bytes(128)).simulate();
    int listed = 0;
    for (const Phase& phase :
         make_schedule(option.algorithm, collective, cluster.model.graphs().layout, tiny.timing.channels).phases) {
      for (const auto& pattern : phase.patterns) pattern->transfers([&](const Transfer& /*transfer*/) { ++listed; });
    }
    EXPECT_EQ(tiny.transfers, listed);
    const FlowRun run = run_of(mebibytes(2));
    const FlowResult large = run.simulate();
    EXPECT_NEAR(static_cast<double>(large.transfers), run.transfers(), 0.5);
    EXPECT_LE(large.links.at(0).busy, 1.001);
  });
}

TEST(Folding, GivesTheTimesOfASimulationOfEveryStream) {
  for (const std::string& text :
       {dgx(4), dgx(5, "nodes_per_leaf = 2\noversubscription = 2\n") + fault("node1/nic0", "efficiency = 0.3"),
        dgx(4) + job("group_stride = 4") + fault("node2/gpu1/nvlink", "latency = '5 us'"),
        hosts(6, "L40S", 4) + nics(1, 100),
        singles(20, "nodes_per_leaf = 4\noversubscription = 2\n") + job("nodes = 18") +
            "[[other_job]]\nsize = '1M'\n"}) {
    SCOPED_TRACE(text);
    Case cluster{text};
    const Parameters& parameters = cluster.scenario.parameters;
    for (const Collective collective : {Collective::all_reduce, Collective::broadcast, Collective::alltoall}) {
      Predictor& predictor = cluster.model.predictor(collective, cluster.warnings);
      for (const Bytes size : {kibibytes(64), mebibytes(8)}) {
        const auto [algorithm, protocol] = predictor.choose(size, parameters);
        const FlowRun run{
            {&cluster.model, &predictor.compiled(algorithm), protocol, size}, predictor.background(), parameters};
        // A run that is traced is not folded.
        EXPECT_NEAR(run.simulate().timing.total() / run.simulate(true).timing.total(), 1, 1e-3)
            << collective_names[collective] << " of " << format_size(size);
      }
    }
  }
}

TEST(AllPairsByHost, IsTheSumOfItsTransfersOnLargeFabricsWithDeadParts) {
  for (const SampleFabric& fabric : sample_fabrics) {
    for (const std::string& machines :
         {hosts(35, "H100", 2) + nics(4, 400), hosts(35, "GB200", 2, "nvlink_domain = 6") + nics(2, 400)}) {
      const std::string text = machines + fabric.keys + fault(fabric.spare_link) + fault("node3/nic1") +
                               fault("node7/gpu0/nvlink") + job("", "NCCL_PXN_DISABLE = 1");
      SCOPED_TRACE(text);
      expect_same_views(AllPairs{70}, Case{text}.model.router(), 70);
    }
  }
}

// Where two limits are equal, the analytic engine's soft maximum is 2^(1 / 6.7) times either, which is 11% more.
TEST(Engines, AgreeAtLargeSizesWithAndWithoutASlowLink) {
  for (const std::string& machines :
       {hosts(1, "H100", 8) + nics(8, 400), hosts(4, "H100", 8) + nics(8, 400),
        hosts(2, "A100", 4, "intra = 'nvlink-mesh'") + nics(2, 200), hosts(2, "L40S", 4) + nics(1, 100)}) {
    for (const std::string& faults : {std::string{}, fault("node0/nic0", "efficiency = 0.5")}) {
      Case cluster{machines + faults};
      for (const Collective collective : benchmark_names.values()) {
        EXPECT_NEAR(cluster.simulate(gibibytes(1), collective).timing.total() /
                        cluster.predict(gibibytes(1), collective).time(),
                    1, 0.11)
            << machines << faults << collective_names[collective];
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomCluster, testing::Range(0, 30), testing::PrintToStringParamName());

}  // namespace
}  // namespace ringside
