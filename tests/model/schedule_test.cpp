#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "model/algorithms/algorithm.hpp"
#include "model/schedule/checker.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;
using testing::Optional;

/// Islands of the given sizes, with two distinct channels and up to `heads` heads.
Layout layout_of(const std::vector<int>& sizes, int heads) {
  Layout layout;
  Rank first = 0;
  for (const int size : sizes) {
    layout.islands.push_back({first, size, static_cast<int>(layout.designs.size())});
    std::vector<int> order(size);
    std::iota(order.begin(), order.end(), 0);
    IslandDesign design{{order, order}, {order.begin(), order.begin() + std::min(size, heads)}};
    std::ranges::rotate(design.orders[1], design.orders[1].begin() + size / 2);
    layout.designs.push_back(design);
    first += size;
  }
  return layout;
}

/// Every way to cut the ranks into equal islands, and one uneven way.
std::vector<Layout> layouts_of(int ranks) {
  std::vector<Layout> layouts;
  for (int size = 1; size <= ranks; ++size) {
    if (ranks % size != 0) continue;
    const std::vector<int> sizes(ranks / size, size);
    layouts.push_back(layout_of(sizes, size));
    if (size > 2) layouts.push_back(layout_of(sizes, 2));
  }
  if (ranks > 4) layouts.push_back(layout_of({ranks - 2, 2}, ranks));
  return layouts;
}

class AwkwardRanks : public testing::TestWithParam<int> {};

TEST_P(AwkwardRanks, EveryScheduleComputesItsCollective) {
  for (const Layout& layout : layouts_of(GetParam())) {
    for (const Algorithm algorithm : algorithm_names.values()) {
      for (const Collective collective : benchmark_names.values()) {
        const bool through_heads = algorithm == Algorithm::nvls || algorithm == Algorithm::collnet_direct;
        const bool lacks_heads = through_heads && splits_by_rank(collective) && !layout.every_rank_is_a_head();
        const bool exists =
            implements(algorithm, collective, Backend::nccl) || implements(algorithm, collective, Backend::mpi);
        if (!exists || lacks_heads) continue;
        EXPECT_EQ(find_flaw(make_schedule(algorithm, collective, layout, 3)), std::nullopt)
            << algorithm_names[algorithm] << " " << collective_names[collective] << " on " << layout.island_count()
            << " islands";
      }
    }
  }
}

TEST_P(AwkwardRanks, TheEnginesAllReducesSumEverything) {
  for (const Algorithm algorithm : {Algorithm::one_shot, Algorithm::two_shot, Algorithm::multimem}) {
    EXPECT_EQ(find_flaw(make_schedule(algorithm, Collective::all_reduce, layout_of({GetParam()}, 1), 1)), std::nullopt)
        << algorithm_names[algorithm];
  }
}

TEST_P(AwkwardRanks, EveryTokenReachesItsExpertsAndComesBackOnce) {
  const ExpertRouting even{.experts = 48, .top_k = 3, .sample = 12};
  const ExpertRouting hot{.experts = 48, .top_k = 3, .max_nodes = 2, .imbalance = 3, .sample = 12};
  for (const Layout& layout : layouts_of(GetParam())) {
    for (const auto& [algorithm, routing] :
         {std::pair{Algorithm::per_expert, hot}, {Algorithm::per_gpu, even}, {Algorithm::per_gpu, hot}}) {
      for (const Collective collective : {Collective::dispatch, Collective::combine}) {
        EXPECT_EQ(find_flaw(make_schedule(algorithm, collective, layout, 1, routing)), std::nullopt)
            << algorithm_names[algorithm] << " " << collective_names[collective] << " on " << layout.island_count();
      }
    }
  }
}

TEST(Checker, FindsTokensThatAreNotForwarded) {
  for (const Collective collective : {Collective::dispatch, Collective::combine}) {
    Schedule schedule =
        make_schedule(Algorithm::per_gpu, collective, layout_of({2, 2}, 2), 1, {.experts = 8, .top_k = 2, .sample = 8});
    schedule.phases.pop_back();
    EXPECT_THAT(find_flaw(schedule), Optional(HasSubstr("wrong data")));
  }
}

INSTANTIATE_TEST_SUITE_P(Schedules, AwkwardRanks, testing::Values(1, 2, 3, 7, 8, 12, 24),
                         testing::PrintToStringParamName());

TEST(Checker, FindsAMissingPhase) {
  Schedule schedule = make_schedule(Algorithm::ring, Collective::all_reduce, layout_of({3}, 3), 1);
  schedule.phases.pop_back();
  EXPECT_THAT(find_flaw(schedule), Optional(HasSubstr("wrong data")));
}

TEST(Checker, FindsAContributionThatIsCountedTwice) {
  Schedule schedule = make_schedule(Algorithm::binomial, Collective::reduce, layout_of({2}, 2), 1);
  schedule.add_phase().add(Exchange{1, [](int) { return Exchange::Send{1, 0}; }, true});
  EXPECT_THAT(find_flaw(schedule), Optional(HasSubstr("3 contributions for 2")));
}

TEST(Checker, FindsDataThatIsSentBeforeItArrives) {
  Schedule schedule = make_schedule(Algorithm::binomial, Collective::broadcast, layout_of({4}, 4), 1);
  std::swap(schedule.phases[0], schedule.phases[1]);
  EXPECT_THAT(find_flaw(schedule), Optional(HasSubstr("before it holds it")));
}

TEST(Checker, FindsAScheduleForAnotherCollective) {
  Schedule schedule = make_schedule(Algorithm::direct, Collective::alltoall, layout_of({3}, 3), 1);
  schedule.collective = Collective::reduce_scatter;
  EXPECT_NE(find_flaw(schedule), std::nullopt);
}

TEST(BinaryTree, HasNcclsShape) {
  // Node 0 has one child, odd nodes are leaves, and a node's level is its number of trailing zeros.
  const std::map<int, int> parents{{0, 0}, {4, 0}, {2, 4}, {6, 4}, {1, 2}, {3, 2}, {5, 6}, {7, 6}};
  for (const auto& [node, parent] : binary_tree(8, false)) EXPECT_EQ(parent, parents.at(node));
  for (const auto& [node, parent] : binary_tree(8, true)) EXPECT_EQ(7 - parent, parents.at(7 - node));
}

}  // namespace
}  // namespace ringside
