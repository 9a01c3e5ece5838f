#include "workers/common/process_placement.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"

namespace ringside {
namespace {

struct Operator {
  std::string_view word;
  std::string_view sign;
  bool divides;
  std::uint64_t (*apply)(std::uint64_t, std::uint64_t);
};

constexpr auto operators = std::to_array<Operator>({
    {"and", "&", false, [](std::uint64_t a, std::uint64_t b) { return a & b; }},
    {"or", "|", false, [](std::uint64_t a, std::uint64_t b) { return a | b; }},
    {"mod", "%", true, [](std::uint64_t a, std::uint64_t b) { return a % b; }},
    {"div", "/", true, [](std::uint64_t a, std::uint64_t b) { return a / b; }},
});

std::optional<std::uint64_t> operand(std::string_view text, int base) {
  text = trimmed(text);
  if (text.starts_with("0x") || (text.starts_with("0b") && base == 10)) {
    base = text[1] == 'x' ? 16 : 2;
    text.remove_prefix(2);
  }
  std::uint64_t number = 0;
  const char* const last = std::to_address(text.end());
  const auto [end, failure] = std::from_chars(std::to_address(text.begin()), last, number, base);
  return failure == std::errc{} && end == last ? std::optional{number} : std::nullopt;
}

}  // namespace

int group_of(int process, const std::string& split, const std::string& mask) {
  // MPI_Comm_split needs a colour that is not negative.
  const auto as_group = [](std::uint64_t colour) { return static_cast<int>(colour & 0x7fffffffU); };
  if (!mask.empty()) {
    if (const auto bits = operand(lower_case(mask), 16)) return as_group(process & *bits);
    throw InputError{{"NCCL_TESTS_SPLIT_MASK=" + mask}, "write a hexadecimal mask, such as 0x7"};
  }
  const std::string rule = lower_case(trimmed(split));
  if (rule.empty()) return 0;
  for (const Operator& each : operators) {
    for (const std::string_view spelling : {each.word, each.sign}) {
      const auto number = rule.starts_with(spelling) ? operand(rule.substr(spelling.size()), 10) : std::nullopt;
      if (number && (*number > 0 || !each.divides)) return as_group(each.apply(process, *number));
    }
  }
  throw InputError{{"NCCL_TESTS_SPLIT=" + split}, "write AND, OR, MOD or DIV and a number, such as 'MOD 8'"};
}

std::vector<ProcessPlacement> place_processes(const std::vector<std::string>& hosts, const std::vector<int>& groups) {
  std::map<std::string_view, int> on_host;
  std::map<int, int> in_group;
  std::map<int, int> leaders;
  std::vector<ProcessPlacement> placements;
  placements.reserve(hosts.size());
  for (int process = 0; process < std::ssize(hosts); ++process) {
    const int group = groups[process];
    placements.push_back({.host = hosts[process],
                          .on_host = on_host[hosts[process]]++,
                          .group = group,
                          .in_group = in_group[group]++,
                          .group_leader = leaders.try_emplace(group, process).first->second});
  }
  for (ProcessPlacement& placement : placements) {
    placement.host_processes = on_host[placement.host];
    placement.group_processes = in_group[placement.group];
  }
  return placements;
}

}  // namespace ringside
