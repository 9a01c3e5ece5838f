#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>
#include <map>
#include <numeric>

#include "model/algorithms/algorithm.hpp"
#include "tests/support/command.hpp"

namespace ringside {
namespace {

using BytesByPair = std::map<std::pair<Rank, Rank>, std::int64_t>;

/// Divides into whole floats for up to six ranks.
constexpr std::int64_t size = 960 * 64L;

BytesByPair scheduled(Collective collective, Algorithm algorithm, int ranks) {
  std::vector<int> order(ranks);
  std::iota(order.begin(), order.end(), 0);
  Layout layout;
  layout.islands = {{0, ranks, 0}};
  layout.designs = {{{order}, order}};
  const Schedule schedule = make_schedule(algorithm, collective, layout, 1);
  BytesByPair sent;
  for (const Phase& phase : schedule.phases) {
    for (const auto& pattern : phase.patterns) {
      pattern->transfers([&](const Transfer& transfer) {
        sent[{transfer.from.index, transfer.to.index}] += size / schedule.shares * transfer.blocks.count;
      });
    }
  }
  return sent;
}

/// All that Open MPI's collectives sent in a launch, by its own count.
BytesByPair monitored(Collective collective, Algorithm algorithm, int ranks, int iterations) {
  const Scratch scratch;
  std::vector<std::string> words;
  const std::string line = fmt::format(
      "measure --backend mpi --worker {} --np {} --collective {} --algorithm {} --sizes {} --batches 1 -n {} -- "
      "--mca pml ob1,monitoring --mca btl self,vader --mca pml_monitoring_enable 2 --mca pml_monitoring_enable_output "
      "3 "
      "--mca pml_monitoring_filename",
      "WORKER", ranks, collective_names[collective], algorithm_names[algorithm], size, iterations);
  for (const std::string_view word : split(line, " ")) words.emplace_back(word == "WORKER" ? MPI_WORKER : word);
  words.push_back(scratch.path("count"));
  words.insert(words.begin() + 1, {"-x", "ASAN_OPTIONS=detect_leaks=0"});
  const Outcome outcome = run_cli(words);
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;

  BytesByPair sent;
  for (Rank rank = 0; rank < ranks; ++rank) {
    std::ifstream counts{scratch.path(fmt::format("count.{}.prof", rank))};
    for (std::string entry; std::getline(counts, entry);) {
      // "I <from> <to> <bytes> bytes ..."
      const auto fields = split(entry, " \t");
      const auto number = [&](int field) { return std::stoi(std::string{fields.at(field)}); };
      if (entry.starts_with("I\t")) sent[{number(1), number(2)}] = number(3);
    }
  }
  return sent;
}

/// Further iterations add nothing but their own calls, out of place and in place.
BytesByPair in_one_call(Collective collective, Algorithm algorithm, int ranks) {
  constexpr int further_calls = 2 * 50;
  BytesByPair sent = monitored(collective, algorithm, ranks, 1 + further_calls / 2);
  for (const auto& [pair, count] : monitored(collective, algorithm, ranks, 1)) sent[pair] -= count;
  // The ranks also tell each other their process ids, whose digits may grow between the launches.
  for (auto& [pair, count] : sent) count = (count + further_calls / 2) / further_calls;
  std::erase_if(sent, [](const auto& entry) { return entry.second == 0; });
  return sent;
}

using ForcedCall = std::pair<Collective, Algorithm>;
class OpenMpi : public testing::TestWithParam<ForcedCall> {};

TEST_P(OpenMpi, SendsTheBytesOfOurScheduleBetweenEachPair) {
  const auto [collective, algorithm] = GetParam();
  for (const int ranks : {3, 4, 6})
    EXPECT_EQ(in_one_call(collective, algorithm, ranks), scheduled(collective, algorithm, ranks)) << ranks << " ranks";
}

TEST(OpenMpiBruck, SendsTheBytesOfOurScheduleOutOfPlace) {
  for (const int ranks : {4, 6}) {
    // Half of the calls are in place, which Open MPI always runs pair by pair.
    BytesByPair mean = scheduled(Collective::alltoall, Algorithm::bruck, ranks);
    for (const auto& [pair, count] : scheduled(Collective::alltoall, Algorithm::direct, ranks))
      mean[pair] = (mean[pair] + count) / 2;
    EXPECT_EQ(in_one_call(Collective::alltoall, Algorithm::bruck, ranks), mean) << ranks << " ranks";
  }
}

TEST(OpenMpiHalving, SendsTheBytesOfOurRootedSchedulesOnAPowerOfTwo) {
  // On other counts Open MPI cuts uneven shares, where the model hands over to a power of two.
  for (const Collective collective : {Collective::broadcast, Collective::reduce}) {
    const auto total = [](const BytesByPair& sent) {
      return std::accumulate(sent.begin(), sent.end(), std::int64_t{},
                             [](std::int64_t sum, const auto& pair) { return sum + pair.second; });
    };
    EXPECT_EQ(total(in_one_call(collective, Algorithm::halving_doubling, 4)),
              total(scheduled(collective, Algorithm::halving_doubling, 4)))
        << collective_names[collective];
  }
}

TEST(OpenMpiPipeline, ReducesAlongOurRingInTheOtherDirection) {
  // Ours follows NCCL, from 1 by way of 2 and 3 to the root.
  EXPECT_EQ(scheduled(Collective::reduce, Algorithm::ring, 4),
            (BytesByPair{{{1, 2}, size}, {{2, 3}, size}, {{3, 0}, size}}));
  EXPECT_EQ(in_one_call(Collective::reduce, Algorithm::ring, 4),
            (BytesByPair{{{3, 2}, size}, {{2, 1}, size}, {{1, 0}, size}}));
}

using enum Collective;
using enum Algorithm;
INSTANTIATE_TEST_SUITE_P(
    Monitoring, OpenMpi,
    testing::Values(ForcedCall{all_reduce, ring}, ForcedCall{all_gather, ring}, ForcedCall{reduce_scatter, ring},
                    ForcedCall{broadcast, ring}, ForcedCall{all_reduce, recursive_doubling},
                    ForcedCall{all_gather, recursive_doubling}, ForcedCall{broadcast, binomial},
                    ForcedCall{reduce, binomial}, ForcedCall{scatter, binomial}, ForcedCall{gather, binomial},
                    ForcedCall{broadcast, direct}, ForcedCall{reduce, direct}),
    [](const auto& each) {
      return fmt::format("{}_{}", collective_names[each.param.first], algorithm_names[each.param.second]);
    });

}  // namespace
}  // namespace ringside
