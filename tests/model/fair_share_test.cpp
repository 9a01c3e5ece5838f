#include <gmock/gmock.h>

#include <random>

#include "model/flow/fair_share.hpp"
#include "model/flow/simulation.hpp"

namespace ringside {
namespace {

using testing::FloatNear;
using testing::Pointwise;

/// Flows in bytes and seconds, each a job of its own.
class Flows {
 public:
  explicit Flows(std::initializer_list<double> capacities) {
    for (const double capacity : capacities) graph.add_resource(Bandwidth{capacity});
  }

  Flows& add(double size, const std::vector<LinkShare>& route, double start = 0, int call = 0) {
    graph.begin_job(call);
    graph.begin_stage(Seconds{start});
    graph.add_stream({Bytes{size}}, {graph.add_leg(route)});
    return *this;
  }

  /// Of one link.
  Legs hop(ResourceId link) { return {graph.add_leg(std::vector<LinkShare>{{link}})}; }

  void expect_ends(const std::vector<float>& expected) const {
    std::vector<float> ends;
    for (const SimulationResult::Job& job : simulate(FlowSet{graph}, {}).jobs)
      ends.push_back(static_cast<float>(job.end.value()));
    EXPECT_THAT(ends, Pointwise(FloatNear(1e-4F), expected));
  }

  FlowGraph graph;
};

TEST(Sharing, TheLongerFlowGetsTheWholeLinkOnceTheShorterIsDone) {
  // 5 B/s each for 2 s; then the last 20 B at 10 B/s.
  Flows{10}.add(10, {{0}}).add(30, {{0}}).expect_ends({2, 4});
}

TEST(Sharing, ALateFlowSlowsAnEarlyOneFromThenOn) {
  // The first has 10 B left after 1 s, and sends them at 5 B/s. The second then has 5 B left, at 10 B/s.
  Flows{10}.add(20, {{0}}).add(15, {{0}}, 1).expect_ends({3, 3.5});
}

TEST(Sharing, WhatAFlowCannotUseGoesToTheOthers) {
  // Link 1 gives its three flows 2 B/s each, which leaves 8 B/s of link 0 for the flow that crosses only that.
  Flows{10, 6}.add(8, {{0}}).add(4, {{0}, {1}}).add(4, {{1}}).add(4, {{1}}).expect_ends({1, 2, 2, 2});
}

TEST(Sharing, AnEndCanSlowAFlowThatItNeverMet) {
  // For 1 s the rates are 2, 2 and 4. Then the second rises to 3 B/s and pushes the third down to 3, for its last 6 B.
  // The second has 3 B left after that, at 4 B/s.
  Flows{4, 6}.add(2, {{0}}).add(11, {{0}, {1}}).add(10, {{1}}).expect_ends({1, 3.75, 3});
}

TEST(Sharing, AFlowThatIsSpreadTakesItsShareOfEachLink) {
  // On link 0, r / 2 + r = 6, so both have 4 B/s.
  Flows{6, 6}.add(8, {{0, 0.5}, {1, 0.5}}).add(8, {{0}}).expect_ends({2, 2});
}

TEST(Sharing, AJobThatRepeatsKeepsCompeting) {
  // It pauses for 1 s, then sends for 2 s beside the first, which so moves 20 B every 3 s.
  Flows{10}.add(65, {{0}}).add(10, {{0}}, 1, FlowGraph::background).expect_ends({9.5, 0});
}

TEST(Pipeline, FillsOnceAndThenRunsAtItsSlowestHop) {
  // Ten messages take 1, 2 and 1 s on three hops with 0.25 s of latency each: 1 + 10 x 2 + 1 + 0.75.
  Flows chain{4, 2, 4};
  chain.graph.begin_job(0);
  chain.graph.begin_stage({});
  for (const int hop : {0, 1, 2}) {
    chain.graph.add_stream({bytes(4), 10, 0, Seconds{0.25}}, chain.hop(hop));
    if (hop > 0) chain.graph.add_dependency(hop, hop - 1);
  }
  chain.expect_ends({22.75});
}

TEST(Pipeline, ARingFollowsItsRealChainAndNotRoundsOfTheSlowestHop) {
  // Three steps of 1 s round four hops, one of which adds 10 s. A block crosses it at most once.
  Flows ring{1, 1, 1, 1};
  ring.graph.begin_job(0);
  ring.graph.begin_stage({});
  for (const int hop : {0, 1, 2, 3}) {
    ring.graph.add_stream({bytes(1), 3, 1, Seconds{hop == 0 ? 10.0 : 0}}, ring.hop(hop));
    ring.graph.add_dependency(hop, (hop + 3) % 4);
  }
  ring.expect_ends({13});
}

TEST(Pipeline, ADeadlockIsAnErrorAndNoResult) {
  Flows stuck{1};
  stuck.add(1, {{0}}).graph.add_dependency(0, 0);
  EXPECT_THROW(std::ignore = simulate(FlowSet{stuck.graph}, {}), std::logic_error);
}

/// Calls 0 and 1 each send 10 B over one link of 10 B/s.
std::vector<double> task_ends(std::vector<FlowTask> program) {
  Flows calls{10};
  calls.add(10, {{0}}, 0, 0).add(10, {{0}}, 0, 1);
  std::vector<double> ends;
  for (const Seconds end : simulate(FlowSet{calls.graph}, {.program = std::move(program)}).task_ends)
    ends.push_back(end.value());
  return ends;
}

TEST(Program, ACallWaitsForOtherCallsAndSharesWithThoseThatRun) {
  using testing::DoubleNear;
  const auto expect = [](const std::vector<FlowTask>& program, const std::vector<double>& ends) {
    EXPECT_THAT(task_ends(program), Pointwise(DoubleNear(1e-6), ends));
  };
  expect({{.call = 0}, {{0}, Seconds{2}}, {{1}, {}, 1}}, {1, 3, 4});
  // The first has 5 B left when the second starts. They share for 1 s, and the second sends its last 5 B alone.
  expect({{.call = 0}, {{}, Seconds{0.5}, 1}, {{0, 1}}}, {1.5, 2, 2});
  // One call runs its tasks in turn.
  expect({{.call = 0}, {{}, Seconds{0.5}, 0}}, {1, 2});
}

TEST(Folding, LeavesOneStreamForEachWayOfMeetingTheSlowHost) {
  // Each of 20 hosts sends 1 B to each other, on links of 19 B/s; host 0 sends at half of that. The others are done
  // after 1 s, and host 0 after 2 s.
  constexpr int hosts = 20;
  Flows all{};
  for (int link = 0; link < 2 * hosts; ++link) all.graph.add_resource(Bandwidth{link == 0 ? 9.5 : 19});
  for (int pair = 0; pair < hosts * hosts; ++pair) {
    if (pair / hosts != pair % hosts) all.add(1, {{pair / hosts}, {hosts + pair % hosts}});
  }
  const FlowSet folded{all.graph, 16};
  EXPECT_EQ(folded.size(), 3);
  const SimulationResult result = simulate(folded, {});
  EXPECT_EQ(result.messages, hosts * (hosts - 1));
  for (int job = 0; job < result.messages; ++job)
    EXPECT_NEAR(result.jobs[job].end.value(), job < hosts - 1 ? 2 : 1, 1e-6);
  for (const Bytes carried : result.carried) EXPECT_NEAR(carried.value(), 19, 1e-6);
}

/// Rates are max-min fair if and only if they fit, and each flow is the fastest on some full link (Bertsekas and
/// Gallager, Data Networks, 6.5.2).
void expect_fair(const FlowSet& set, const FairShare& sharing, const std::vector<StreamId>& sending) {
  std::vector<double> used(set.capacities.size());
  std::vector<double> fastest(used.size());
  for (const StreamId id : sending) {
    for (const std::uint32_t use : set.routes[id]) {
      const auto [resource, weight] = set.uses[use];
      used[resource] += weight * sharing.rate(id) / set.capacities[resource].value();
      fastest[resource] = std::max(fastest[resource], sharing.rate(id));
    }
  }
  ASSERT_LE(std::ranges::max(used), 1 + 1e-7);
  for (const StreamId id : sending) {
    ASSERT_TRUE(std::ranges::any_of(set.routes[id], [&](std::uint32_t use) {
      const ResourceId resource = set.uses[use].resource;
      return used[resource] > 1 - 1e-7 && sharing.rate(id) > fastest[resource] * (1 - 1e-7);
    }));
  }
}

class RandomFlows : public testing::TestWithParam<int> {};

TEST_P(RandomFlows, StayFairAsTheyComeAndGo) {
  std::mt19937 random(GetParam());
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  const int links = 3 + below(40);
  constexpr StreamId flows = 80;
  Flows set{};
  for (int link = 0; link < links; ++link) set.graph.add_resource(Bandwidth{1e9 * (1 + below(4))});
  for (StreamId id = 0; id < flows; ++id) {
    std::vector<LinkShare> route(1 + below(4));
    for (LinkShare& share : route) share = {below(links), below(4) == 0 ? 1.0 / 3 : 1};
    set.add(1, route);
  }
  const FlowSet built{set.graph};
  FairShare sharing{built};
  std::vector<StreamId> sending;
  for (int step = 0; step < 300 && !HasFatalFailure(); ++step) {
    for (StreamId id = 0; id < flows; ++id) {
      if (below(40) != 0) continue;
      if (std::erase(sending, id) > 0) {
        sharing.stop(id);
      } else {
        sharing.start(sending.emplace_back(id));
      }
    }
    sharing.solve();
    expect_fair(built, sharing, sending);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomFlows, testing::Range(0, 20), testing::PrintToStringParamName());

}  // namespace
}  // namespace ringside
