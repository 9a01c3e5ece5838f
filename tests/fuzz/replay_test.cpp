#include <gtest/gtest.h>

#include <filesystem>

#include "tests/fuzz/targets.hpp"
#include "tests/support/command.hpp"

namespace ringside {
namespace {

// A seed whose name starts with "bad" is one to refuse, such as what once crashed a parser.
TEST(Fuzz, EachSeedIsReadOrRefusedAsItsNameSays) {
  for (const FuzzTarget target : fuzz_target_names.values()) {
    const auto folder = std::filesystem::path{SOURCE_DIR} / "tests/fuzz/seeds" / fuzz_target_names[target];
    for (const std::filesystem::path& seed : std::filesystem::directory_iterator{folder})
      EXPECT_EQ(fuzz(target, contents_of(seed)), !seed.filename().string().starts_with("bad")) << seed;
  }
}

}  // namespace
}  // namespace ringside
