#include <gtest/gtest.h>

#include "tests/support/case.hpp"

namespace ringside {
namespace {

TEST(Defaults, ComeWithinATenthOfPublishedBusBandwidths) {
  struct Report {
    std::string cluster;
    double busbw;
    const char* source;
  };
  const std::string ring = job("algorithm = 'ring'");
  const std::vector<Report> reports{
      {hosts(1, "A100", 8), 230, "NVIDIA/nccl-tests issue 149"},
      {hosts(1, "H100", 8), 480, "NVIDIA/nccl-tests issue 212"},
      {hosts(1, "H100", 8) + ring, 370, "NVIDIA/nccl-tests issue 212"},
      {hosts(1, "H100", 5) + job("algorithm = 'nvls'"), 420, "NVIDIA/nccl issue 1455"},
      {hosts(1, "B200", 8), 835, "NVIDIA/nccl issue 2140"},
      {hosts(1, "B200", 8) + ring, 695, "NVIDIA/nccl issue 2140"},
      {hosts(18, "GB200", 4), 840, "coreweave/nccl-tests pull request 43"},
      {hosts(2, "H100", 8) + nics(8, 400), 470, "NVIDIA/nccl-tests issue 309"},
      {hosts(3, "A100", 8) + nics(4, 200), 4 * 24, "NVIDIA/nccl-tests issue 119"},
      {hosts(4, "V100", 8) + nics(1, 100), 12.2, "NVIDIA/nccl-tests issue 29"},
      {hosts(4, "V100", 8) + nics(1, 100) + job("", "NCCL_NET_GDR_LEVEL = 0"), 6.0, "NVIDIA/nccl-tests issue 29"},
  };
  for (const auto& [cluster, busbw, source] : reports)
    EXPECT_NEAR(Case{cluster}.busbw(gibibytes(8)), busbw, busbw / 10) << source;
}

TEST(Defaults, AreNamedOnceAndWithinTheirBounds) {
  const Parameters parameters = default_parameters();
  for (std::size_t index = 0; index < parameters.registry().size(); ++index) {
    const ParameterSpec& spec = parameters.registry()[index];
    EXPECT_EQ(parameters.find(spec.name), index) << spec.name;
    EXPECT_TRUE(spec.prior >= spec.least && spec.prior <= spec.most) << spec.name;
    EXPECT_TRUE(spec.spread == 0 || spec.prior > 0) << spec.name;
  }
}

}  // namespace
}  // namespace ringside
