// Loads the tuner plugin as NCCL does: by name, and through its own idea of the structs.

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <cstdarg>
#include <cstdlib>

#include "tests/support/command.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;

// NCCL's numbers.
constexpr int nccl_all_gather = 2;
constexpr int nccl_all_reduce = 4;
constexpr int ring_simple = 1 * 3 + 2;
constexpr int tree_ll128 = 0 * 3 + 1;
constexpr int nvls_tree_simple = 5 * 3 + 2;
constexpr const char* stored_rules = SOURCE_DIR "/tests/fixtures/tuner_rules_format_1.conf";

std::string& tuner_log() {
  static std::string text;
  return text;
}

// NOLINTBEGIN(modernize-avoid-variadic-functions, cppcoreguidelines-pro-type-*, google-runtime-int): a C interface
void take_log(int level, unsigned long /*subsystems*/, const char* /*file*/, int /*line*/, const char* format, ...) {
  std::array<char, 1024> line{};
  va_list arguments;
  va_start(arguments, format);
  std::ignore = std::vsnprintf(line.data(), line.size(), format, arguments);
  va_end(arguments);
  tuner_log() = (level == 2 ? "WARN " : "INFO ") + std::string{line.data()};
}

/// One communicator's use of one version.
class LoadedTuner {
 public:
  LoadedTuner(int version, const std::string& file, std::size_t ranks = 16, std::size_t nodes = 2)
      : version_{version},
        library_{dlopen(TUNER_PLUGIN, RTLD_NOW | RTLD_LOCAL)},
        members_{static_cast<void* const*>(dlsym(library_, ("ncclTunerPlugin_v" + std::to_string(version)).c_str()))} {
    if (members_ == nullptr) throw std::runtime_error{dlerror()};
    std::ignore = file.empty() ? unsetenv("RINGSIDE_TUNER_RULES") : setenv("RINGSIDE_TUNER_RULES", file.c_str(), 1);
    void* const none = nullptr;
    EXPECT_EQ(version < 5 ? call(1, ranks, nodes, take_log, &context_)
                          : call(1, &context_, std::uint64_t{7}, ranks, nodes, take_log, none, none),
              0);
  }
  LoadedTuner(const LoadedTuner&) = delete;
  LoadedTuner& operator=(const LoadedTuner&) = delete;
  ~LoadedTuner() {
    EXPECT_EQ(call(3, context_), 0);
    dlclose(library_);
  }

  /// The pair that NCCL then runs, as algorithm x 3 + protocol. By its own costs that is Ring with Simple.
  int pair_for(int collective, std::size_t bytes, int unavailable = 20) {
    int channels = 0;
    std::array<float, 21> costs{};
    for (std::size_t pair = 0; pair < costs.size(); ++pair) costs.at(pair) = 100.0F - static_cast<float>(pair);
    costs[ring_simple] = 10;
    costs.at(unavailable) = -1024;
    int algorithm = -1;
    int protocol = -1;
    auto* const table = reinterpret_cast<float**>(costs.data());
    int status = -1;
    if (version_ == 2) {
      status = call(2, context_, collective, bytes, 0, unavailable == nvls_tree_simple ? 0 : 1, 1, &algorithm,
                    &protocol, &channels);
    } else if (version_ == 3) {
      status = call(2, context_, collective, bytes, 1, table, 7, 3, &channels);
    } else {
      status = call(2, context_, collective, bytes, 1, table, 7, 3, 0, &channels);
    }
    EXPECT_EQ(status, 0);
    EXPECT_EQ(channels, 0);
    EXPECT_EQ(costs.at(unavailable), -1024);
    costs.at(unavailable) = 1e9;
    return algorithm >= 0 ? algorithm * 3 + protocol
                          : static_cast<int>(std::ranges::min_element(costs) - costs.begin());
  }

 private:
  template <class... Arguments>
  int call(int member, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(members_[member])(arguments...);
  }

  int version_;
  void* library_;
  void* const* members_;
  void* context_ = nullptr;
};
// NOLINTEND(modernize-avoid-variadic-functions, cppcoreguidelines-pro-type-*, google-runtime-int)

class TunerPlugin : public testing::TestWithParam<int> {};

TEST_P(TunerPlugin, FollowsARuleOverItsSizesAlone) {
  LoadedTuner tuner{GetParam(), stored_rules};
  EXPECT_THAT(tuner_log(), HasSubstr("INFO Ringside tuner: 3 rules"));
  EXPECT_EQ(tuner.pair_for(nccl_all_reduce, 1048576), tree_ll128);
  EXPECT_EQ(tuner.pair_for(nccl_all_reduce, 8388608), tree_ll128);
  EXPECT_EQ(tuner.pair_for(nccl_all_reduce, 1048575), ring_simple);
  EXPECT_EQ(tuner.pair_for(nccl_all_reduce, 8388609), ring_simple);
  EXPECT_EQ(tuner.pair_for(nccl_all_gather, 1048576), ring_simple);
  EXPECT_EQ((LoadedTuner{GetParam(), stored_rules, 16, 4}.pair_for(nccl_all_reduce, 1048576)), ring_simple);
}

TEST_P(TunerPlugin, LeavesAnUnavailablePairToNccl) {
  LoadedTuner tuner{GetParam(), stored_rules};
  EXPECT_EQ(tuner.pair_for(nccl_all_reduce, 16777216), nvls_tree_simple);
  EXPECT_EQ(tuner.pair_for(nccl_all_reduce, 16777216, nvls_tree_simple), ring_simple);
}

TEST_P(TunerPlugin, TakesNcclsCheapestWhereARuleNamesOnlyTheProtocol) {
  // PAT has the cheapest LL here. Version 2 needs both, and so leaves the call alone.
  EXPECT_EQ((LoadedTuner{GetParam(), stored_rules}.pair_for(nccl_all_gather, 2048)),
            GetParam() == 2 ? ring_simple : 6 * 3);
}

TEST_P(TunerPlugin, ABadFileOnlyWarns) {
  const Scratch scratch;
  const std::string good = "ringside-tuner-rules 1\nall_reduce 2 16 1 9 Tree LL128\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "set RINGSIDE_TUNER_RULES"},
      {"/absent", "cannot be opened"},
      {scratch.path(""), "cannot be read"},
      {scratch.write("empty", ""), "empty"},
      {scratch.write("newer", "ringside-tuner-rules 2\n"), "install a newer"},
      {scratch.write("cut", good + "all_reduce 2 16 10 2"), ":3: a rule is"},
      {scratch.write("unit", good + "all_reduce 2 16 1K 2K Tree LL"), "plain numbers"},
      {scratch.write("name", good + "all_reduce 2 16 1 2 Oak LL"), "use Tree"},
      {scratch.write("long", good + std::string(5000, 'x')), "too long"}};
  for (const auto& [file, cause] : cases) {
    EXPECT_EQ((LoadedTuner{GetParam(), file}.pair_for(nccl_all_reduce, 8)), ring_simple) << cause;
    EXPECT_THAT(tuner_log(), testing::AllOf(HasSubstr("WARN"), HasSubstr(cause)));
  }
  const std::string edited =
      scratch.write("edited", "\xEF\xBB\xBFringside-tuner-rules 1\r\n\r\n ALL_REDUCE\t2 16 1 9 tree ll128");
  EXPECT_EQ((LoadedTuner{GetParam(), edited}.pair_for(nccl_all_reduce, 8)), tree_ll128);
}

INSTANTIATE_TEST_SUITE_P(Versions, TunerPlugin, testing::Range(2, 7), testing::PrintToStringParamName());

}  // namespace
}  // namespace ringside
