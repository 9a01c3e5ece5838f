#include <gmock/gmock.h>

#include <bit>

#include "tests/support/case.hpp"
#include "workers/common/call.hpp"
#include "workers/common/process_placement.hpp"

namespace ringside {
namespace {

TEST(Payload, EncodesNumbersAsTheHardwareDoes) {
  for (const std::uint32_t number : {1U, 2U, 3U, 61U, 1000U, (1U << 24U) - 1, 1U << 24U}) {
    EXPECT_EQ(payload::encoded(format_of(Datatype::float32), number),
              std::bit_cast<std::uint32_t>(static_cast<float>(number)));
    EXPECT_EQ(payload::encoded(format_of(Datatype::float64), number),
              std::bit_cast<std::uint64_t>(static_cast<double>(number)));
  }
  // 3 is 1.1 x 2^1: in half, 0 10000 1000000000.
  EXPECT_EQ(payload::encoded(format_of(Datatype::float16), 3), 0x4200);
  EXPECT_EQ(payload::decoded(format_of(Datatype::float16), 0x4200), 3);
}

TEST(Payload, ASumOfThousandsOfRanksIsExactAndMissesNone) {
  const Call call{.ranks = 4096, .count = 16};
  std::vector<float> sums(call.count);
  std::vector<float> input(call.count);
  const PayloadRange expected = output_of(call, 0, 7).front();
  for (int rank = 0; rank < call.ranks; ++rank) {
    for (int offset = 0; offset < call.count; ++offset) {
      ASSERT_TRUE(is_wrong(sums.data(), expected, offset));
      fill_element(input.data(), input_of(call, rank, 7), offset);
      sums[offset] += input[offset];
    }
  }
  for (int offset = 0; offset < call.count; ++offset) EXPECT_FALSE(is_wrong(sums.data(), expected, offset));
}

TEST(Payload, DataOfAnotherPlaceOrCheckIsWrong) {
  for (const Collective collective : {Collective::all_reduce, Collective::broadcast}) {
    const PayloadRange right = output_of({.collective = collective, .ranks = 8, .count = 1000}, 1, 7).front();
    PayloadRange shifted = right;
    ++shifted.first;
    PayloadRange stale = right;
    ++stale.seed;
    for (const PayloadRange& other : {shifted, stale}) {
      std::vector<float> buffer(right.count);
      int wrong = 0;
      for (int offset = 0; offset < right.count; ++offset) {
        fill_element(buffer.data(), other, offset);
        wrong += is_wrong(buffer.data(), right, offset) ? 1 : 0;
      }
      // Two sums agree by chance once in 61 times.
      EXPECT_GT(wrong, 950);
    }
  }
}

TEST(Split, FollowsTheRulesOfNcclTests) {
  EXPECT_EQ(group_of(13, "", ""), 0);
  EXPECT_EQ(group_of(13, "MOD 8", ""), 5);
  EXPECT_EQ(group_of(13, "div8", ""), 1);
  EXPECT_EQ(group_of(13, "& 0x7", ""), 5);
  EXPECT_EQ(group_of(13, "OR 0b10", ""), 15);
  EXPECT_EQ(group_of(29, "MOD 8", "10"), 16);
  for (const char* rule : {"MOD 0", "8", "MOD eight"})
    EXPECT_THAT(error_of([&] { std::ignore = group_of(1, rule, ""); }), testing::HasSubstr("such as 'MOD 8'"));
}

TEST(Seats, CountWithinHostsAndGroups) {
  const ProcessPlacement last = place_processes({"a", "a", "b", "b", "b"}, {0, 1, 0, 0, 1}).back();
  EXPECT_THAT(last, testing::FieldsAre("b", 2, 3, 1, 1, 2, 1));
}

}  // namespace
}  // namespace ringside
