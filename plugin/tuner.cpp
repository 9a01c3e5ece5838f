// Ringside's tuner plugin for NCCL. Every function reports success, since any other result would end the job.

#include <cstdlib>
#include <span>

#include "plugin/abi.hpp"
#include "plugin/rules_file.hpp"

namespace ringside::plugin {
namespace {

constexpr int success = 0;
constexpr const char* name = "Ringside";

// NOLINTBEGIN(cppcoreguidelines-no-malloc): `new` would need the C++ library

int init(std::size_t ranks, std::size_t nodes, Logger log, void** context) {
  const char* file = std::getenv("RINGSIDE_TUNER_RULES");
  auto* rules = static_cast<Rules*>(std::calloc(1, sizeof(Rules)));
  *context = rules;
  Flaw flaw{rules == nullptr ? "memory ran out" : "set RINGSIDE_TUNER_RULES to its path"};
  if (rules != nullptr && file != nullptr) flaw = read_rules(file, ranks, nodes, *rules);
  if (log == nullptr) return success;
  if (flaw.reason != nullptr || rules == nullptr) {
    log(warning_level, init_and_tuning, __FILE_NAME__, __LINE__,
        "Ringside tuner: NCCL chooses alone, since no rules were read (%s:%d: %s)", file != nullptr ? file : "no file",
        flaw.line, flaw.reason);
  } else {
    log(info_level, init_and_tuning, __FILE_NAME__, __LINE__,
        "Ringside tuner: %zu rules of %s apply to %zu ranks on %zu nodes", rules->count, file, ranks, nodes);
  }
  return success;
}

int destroy(void* context) {
  std::free(context);
  return success;
}

// NOLINTEND(cppcoreguidelines-no-malloc)

/// The first rule for the call of which `take` makes use.
template <class Take>
void apply_rules(const void* context, int collective, std::size_t bytes, Take take) {
  if (context == nullptr) return;
  const auto& rules = *static_cast<const Rules*>(context);
  for (const Rule& rule : std::span{rules.all.data(), rules.count}) {
    if (rule.collective == collective && bytes >= rule.from && bytes <= rule.to && take(rule)) return;
  }
}

/// It cannot name an algorithm without a protocol.
int choose_v2(void* context, int collective, std::size_t bytes, int has_collnet, int has_nvls, int /*pipelined*/,
              int* algorithm, int* protocol, int* /*channels*/) {
  apply_rules(context, collective, bytes, [&](const Rule& rule) {
    const std::array<int, 7> is_usable{1, 1, has_collnet, has_collnet, has_nvls, has_nvls, 0};
    if (rule.algorithm == left_to_nccl || rule.protocol == left_to_nccl || is_usable[rule.algorithm] == 0) return false;
    *algorithm = rule.algorithm;
    *protocol = rule.protocol;
    return true;
  });
  return success;
}

/// The smallest cost that is not negative wins, and a negative one marks a pair that cannot run.
int choose_v3(void* context, int collective, std::size_t bytes, int /*pipelined*/, float** costs, int algorithms,
              int protocols, int* /*channels*/) {
  auto* const table = reinterpret_cast<float*>(costs);
  apply_rules(context, collective, bytes, [&](const Rule& rule) {
    const auto allows = [](int wanted, int number) { return wanted == left_to_nccl || wanted == number; };
    float* cheapest = nullptr;
    for (int pair = 0; pair < algorithms * protocols; ++pair) {
      if (!allows(rule.algorithm, pair / protocols) || !allows(rule.protocol, pair % protocols) || table[pair] < 0)
        continue;
      if (cheapest == nullptr || table[pair] < *cheapest) cheapest = &table[pair];
    }
    if (cheapest != nullptr) *cheapest = 0;
    return cheapest != nullptr;
  });
  return success;
}

int choose_v4(void* context, int collective, std::size_t bytes, int pipelined, float** costs, int algorithms,
              int protocols, int /*is_registered*/, int* channels) {
  return choose_v3(context, collective, bytes, pipelined, costs, algorithms, protocols, channels);
}

int init_v5(void** context, std::uint64_t /*communicator*/, std::size_t ranks, std::size_t nodes, Logger log,
            void* /*domains*/, void* /*constants*/) {
  return init(ranks, nodes, log, context);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): NCCL looks these up by name
#pragma GCC visibility push(default)
extern "C" {
extern const TunerV2 ncclTunerPlugin_v2{name, init, choose_v2, destroy};
extern const TunerV3 ncclTunerPlugin_v3{name, init, choose_v3, destroy};
extern const TunerV4 ncclTunerPlugin_v4{name, init, choose_v4, destroy};
extern const TunerV5 ncclTunerPlugin_v5{name, init_v5, choose_v4, destroy};
extern const TunerV6 ncclTunerPlugin_v6{name, init_v5, choose_v4, destroy, nullptr};
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

}  // namespace ringside::plugin
