#include <gmock/gmock.h>

#include "config/job.hpp"
#include "config/toml.hpp"
#include "core/sweep.hpp"
#include "tests/support/case.hpp"

namespace ringside {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Sweep sweep_of(const char* value) { return read_sweep(parse_toml_value(value, {"sizes"})); }

TEST(Setting, AnUnknownKeyIsNamedWithItsLineAndALikelyIntent) {
  const Setting root = parse_toml("[a]\nnodes = 1\nnic_rtae = 2\n", "f.toml");
  EXPECT_EQ(error_of([&] { root.require("a", "").allow_only({"nodes", "nic_rate"}); }),
            "f.toml:3: unknown key 'nic_rtae' in [a]; did you mean 'nic_rate'?");
  EXPECT_THAT(error_of([&] { root.allow_only({"cluster", "job"}); }), HasSubstr("use one of: cluster, job"));
}

TEST(Setting, IntegersAreWholeAndInRange) {
  const Setting root = parse_toml("a = 4\nb = '4'\nc = 4.5\nd = 9\ne = [4]\nf = nan", "f.toml");
  EXPECT_EQ(root.require("a", "").integer(1, 8), 4);
  EXPECT_EQ(root.require("b", "").integer(1, 8), 4);
  for (const char* key : {"c", "d", "e", "f"})
    EXPECT_THROW((void)root.require(key, "").integer(1, 8), InputError) << key;
}

TEST(Setting, AssignmentAddsTablesAndIndexesLists) {
  Setting root = parse_toml("[[fault]]\nefficiency = 1\n", "f.toml");
  root.assign("job.env.NCCL_ALGO", parse_toml_value("Ring,Tree", {"--set"}));
  root.assign("fault.0.efficiency", parse_toml_value("0.25", {"--set"}));
  EXPECT_EQ(root.require("job", "").require("env", "").require("NCCL_ALGO", "").text(), "Ring,Tree");
  EXPECT_EQ(root.require("fault", "").items()[0].require("efficiency", "").real(0, 1), 0.25);
  EXPECT_THROW(root.assign("fault.2.efficiency", {}), InputError);
}

TEST(Setting, BadSyntaxNamesItsLine) {
  EXPECT_THAT(error_of([] { (void)parse_toml("a = 1\nnic_rate = 400 Gb/s\n", "f.toml"); }),
              HasSubstr("f.toml:2: not valid TOML"));
}

TEST(Sweep, RangesStepAsNcclTestsDoes) {
  EXPECT_THAT(sweep_of("{min = 8, max = 200, factor = 4}").sizes, ElementsAre(bytes(8), bytes(32), bytes(128)));
  EXPECT_THAT(sweep_of("{min = 0, max = '2K', step = '1K'}").sizes, ElementsAre(bytes(0), bytes(1024), bytes(2048)));
  EXPECT_THAT(sweep_of("{min = '1M', max = '2M', factor = 1}").sizes, ElementsAre(mebibytes(1), mebibytes(2)));
  EXPECT_EQ(sweep_of("{}").sizes.size(), 31);
}

TEST(Sweep, AListIsTakenExactlyAndInOrder) {
  const Sweep sweep = sweep_of("[1000, 3, '1K']");
  EXPECT_TRUE(!sweep.range);
  EXPECT_THAT(sweep.sizes, ElementsAre(bytes(1000), bytes(3), bytes(1024)));
}

TEST(Sweep, EndlessAndEmptySweepsAreRefused) {
  for (const char* value : {"{min = 0}", "{step = 0}", "{step = 1}", "{min = 16, max = 8}", "{factor = 1.5}",
                            "{factor = 2, step = 8}", "[]"}) {
    EXPECT_THROW((void)sweep_of(value), InputError) << value;
  }
}

}  // namespace
}  // namespace ringside
