#include "core/units.hpp"

#include <gmock/gmock.h>

#include "tests/support/case.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;

TEST(Units, RatesTellBitsFromBytes) {
  for (const char* text :
       {"400 Gb/s", "400Gbps", "400 Gbit/s", "400 gb/s", "0.4 Tb/s", "50 GB/s", " 50000 MB/s ", "400GbE"}) {
    EXPECT_DOUBLE_EQ(parse_bandwidth(text, {}).value(), 50e9) << text;
  }
  EXPECT_DOUBLE_EQ(parse_bandwidth("1 GiB/s", {}).value(), 1073741824);
}

TEST(Units, ARateWithoutAUnitIsRefusedWithBothReadings) {
  for (const char* text : {"400", "400G", "400 GB"}) {
    const std::string message = error_of([&] { (void)parse_bandwidth(text, {"a.toml", 7}); });
    EXPECT_THAT(message, testing::AllOf(HasSubstr("a.toml:7: "), HasSubstr("400 Gb/s"), HasSubstr("400 GB/s"))) << text;
  }
}

TEST(Units, SenselessNumbersAreRefused) {
  for (const char* text : {"-1 Gb/s", "0 Gb/s", "nan Gb/s", "inf Gb/s", "1e999 Gb/s", "2,5 Gb/s", "fast", ""}) {
    EXPECT_THROW((void)parse_bandwidth(text, {}), InputError) << text;
  }
  for (const char* text : {"-8", "1X", "1e30", "2000T", "1,024", ""})
    EXPECT_THROW((void)parse_size(text, {}), InputError) << text;
}

TEST(Units, SizesAreBinaryAsInNcclTests) {
  EXPECT_EQ(parse_size("8", {}), bytes(8));
  EXPECT_EQ(parse_size("64k", {}), bytes(65'536));
  EXPECT_EQ(parse_size("1GB", {}), bytes(1'073'741'824));
  EXPECT_EQ(parse_size("1.5 GiB", {}), bytes(1'610'612'736));
  EXPECT_EQ(format_size(bytes(1'610'612'736)), "1.5 GiB");
}

TEST(Units, TimesNeedAUnit) {
  EXPECT_DOUBLE_EQ(parse_duration("2.5 us", {}).value(), 2.5e-6);
  EXPECT_DOUBLE_EQ(parse_duration("8\u00a0ms", {}).value(), 8e-3);
  EXPECT_DOUBLE_EQ(parse_duration("8ms", {}).value(), 8e-3);
  EXPECT_THROW((void)parse_duration("2.5", {}), InputError);
}

}  // namespace
}  // namespace ringside
