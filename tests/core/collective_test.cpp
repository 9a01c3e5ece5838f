#include "core/collective.hpp"

#include <gtest/gtest.h>

namespace ringside {
namespace {

using enum Collective;

TEST(Collective, FollowsTheConventionsOfNcclTests) {
  struct Row {
    Collective collective;
    std::int64_t count;
    double algbw;
    double bus_factor;
  };
  // 1024 bytes of float in one second on 8 ranks.
  for (const Row row : {Row{all_reduce, 256, 1024, 1.75},
                        {all_gather, 32, 1024, 0.875},
                        {reduce_scatter, 32, 1024, 0.875},
                        {broadcast, 256, 1024, 1},
                        {reduce, 256, 1024, 1},
                        {alltoall, 32, 1024, 0.875},
                        {scatter, 32, 1024, 0.875},
                        {gather, 32, 1024, 0.875},
                        {sendrecv, 256, 1024, 1},
                        {hypercube, 32, 896, 1}}) {
    SCOPED_TRACE(collective_names[row.collective]);
    EXPECT_EQ(element_count(row.collective, bytes(1024), bytes(4), 8), row.count);
    EXPECT_DOUBLE_EQ(algorithm_bandwidth(row.collective, bytes(1024), Seconds{1}, 8).value(), row.algbw);
    EXPECT_DOUBLE_EQ(bus_factor(row.collective, 8), row.bus_factor);
  }
}

TEST(Collective, RoundsSizesAsRealLogsShow) {
  // all_gather_perf -b 1M on 3, 6 and 7 GPUs (mghpcc/aicr-benchmarks).
  EXPECT_EQ(rounded_size(all_gather, mebibytes(1), bytes(4), 3), bytes(1'048'560));
  EXPECT_EQ(rounded_size(all_gather, mebibytes(1), bytes(4), 6), bytes(1'048'512));
  EXPECT_EQ(rounded_size(all_gather, mebibytes(1), bytes(4), 7), bytes(1'048'544));
  EXPECT_EQ(rounded_size(alltoall, bytes(64), bytes(4), 8), bytes(0));
  EXPECT_EQ(rounded_size(all_reduce, bytes(15), bytes(4), 8), bytes(12));
}

TEST(Collective, NamesMatchAsPeopleWriteThem) {
  for (const char* name : {"all_reduce", "AllReduce", "all-reduce", "all_reduce_perf"})
    EXPECT_EQ(parse_collective(name, {}), all_reduce);
  EXPECT_EQ(parse_collective("all_to_all", {}), alltoall);
}

}  // namespace
}  // namespace ringside
