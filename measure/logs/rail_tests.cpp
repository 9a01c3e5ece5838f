#include "measure/logs/rail_tests.hpp"

#include <algorithm>
#include <filesystem>

#include "core/regex.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

using EndHosts = std::vector<std::string>;

/// The two ends of ib_send_bw each time it themselves. A judgement: they are then within this share.
constexpr double leeway_between_ends = 0.05;

/// "gpu#" for "gpu07".
std::string shape_of(const std::string& name) {
  static const Regex number{R"(\d+)"};
  return number.replace_in(name, "#");
}

/// The one or two hosts in a name such as "ib_write_bw_gpu01_gpu02_mlx5_0" or "gpu-01-to-gpu-02". Each has a
/// number, and two differ in nothing else.
EndHosts hosts_in_name(const std::string& name, const std::string& rail) {
  static const Regex other_words{
      R"((^|[-_.])(ib|write|read|send|bw|perftest|server|client|to|from|vs|and|cuda|log|txt|out|gz|mlx\d_(bond_)?\d+|)"
      R"((run|try|test|results?|log|out|output|job|rack|leaf|rail|nic|hca|port|q|qp|ib)\d+|\d+(qps?|[kmg]i?b?)|\d{4}-?\d\d-?\d\d(T[\d:-]+Z?)?)(?=$|[-_.]))",
      Regex::Letters::any_case};
  std::string rest = name;
  if (const std::size_t at = rest.find(rail); !rail.empty() && at != std::string::npos) rest.erase(at, rail.size());
  rest = other_words.replace_in(rest, "_");
  EndHosts hosts;
  for (std::string_view word : split(rest, "_,+ ")) {
    word.remove_prefix(std::min(word.find_first_not_of("-."), word.size()));
    word = word.substr(0, word.find_last_not_of("-.") + 1);
    if (!is_plain_name(word) || to_number(word) || std::ranges::none_of(word, is_digit)) continue;
    std::size_t middle = word.find_first_of("-.");
    const auto halves_at = [&](std::size_t at) {
      return std::pair{std::string{word.substr(0, at)}, std::string{word.substr(at + 1)}};
    };
    while (middle != std::string_view::npos && shape_of(halves_at(middle).first) != shape_of(halves_at(middle).second))
      middle = word.find_first_of("-.", middle + 1);
    hosts.emplace_back(word.substr(0, middle));
    if (middle != std::string_view::npos) hosts.emplace_back(word.substr(middle + 1));
  }
  return hosts.size() == 1 || (hosts.size() == 2 && shape_of(hosts.front()) == shape_of(hosts.back())) ? hosts
                                                                                                       : EndHosts{};
}

EndHosts united(EndHosts hosts, const EndHosts& more) {
  for (const std::string& host : more) {
    if (std::ranges::count(hosts, host) == 0) hosts.push_back(host);
  }
  return hosts;
}

bool is_address(const std::string& host) { return host.find_first_not_of("0123456789.") == std::string::npos; }

/// A server is often named by the address of its rail, so names win over addresses.
std::optional<EndHosts> hosts_of_both(const EndHosts& first, const EndHosts& second) {
  EndHosts hosts = united(first, second);
  if (hosts.size() > 2) std::erase_if(hosts, is_address);
  return hosts.size() <= 2 ? std::optional{hosts} : std::nullopt;
}

void take_hosts_from_file(Observation& run) {
  const std::filesystem::path file = run.source.source;
  static const Regex device{R"(mlx\d_(bond_)?\d+)"};
  // A test that could not start does not print its NIC.
  if (const auto found = device.matches_in(file.filename()); run.rail.empty() && !found.empty())
    run.rail = found.front().front();
  if (run.hosts.size() == 2 && std::ranges::none_of(run.hosts, is_address)) return;
  EndHosts named = hosts_in_name(file.filename(), run.rail);
  const EndHosts with_folder = united(hosts_in_name(file.parent_path().filename(), run.rail), named);
  if (with_folder.size() == 2 && shape_of(with_folder.front()) == shape_of(with_folder.back())) named = with_folder;
  const auto is_unlike = [&](const std::string& host) {
    return !is_address(host) && shape_of(host) != shape_of(named.front());
  };
  if (named.empty() || std::ranges::any_of(run.hosts, is_unlike)) return;
  const auto hosts = hosts_of_both(run.hosts, named);
  if (!hosts || hosts == run.hosts || hosts->size() < run.hosts.size()) return;
  run.hosts = *hosts;
  run.note("its hosts are taken from the name of the file or its folder");
}

bool has_same_result(const Observation& run, const Observation& other, double leeway) {
  return !run.points.empty() && !other.points.empty() && run.points.back().size == other.points.back().size &&
         std::abs(run.points.back().time / other.points.back().time - 1) <= leeway;
}

/// `are_adjacent` in one file, where the lines of the two ends may be so mixed that one has them all.
bool are_two_ends(const Observation& run, const Observation& other, bool are_adjacent) {
  if (run.test != other.test || !hosts_of_both(run.hosts, other.hosts)) return false;
  const bool are_mirrored = !run.local_address.empty() && run.local_address == other.remote_address;
  const bool one_is_empty = run.points.empty() || other.points.empty();
  if (are_mirrored) return one_is_empty || has_same_result(run, other, leeway_between_ends);
  const bool is_only_title = run.points.empty() && run.status == Status::ok && run.remote_address.empty();
  return are_adjacent && (is_only_title || (run.rail == other.rail && has_same_result(run, other, 0)));
}

void join_ends(Observation& run, Observation other) {
  if (other.points.size() > run.points.size()) std::swap(run, other);
  run.hosts = hosts_of_both(run.hosts, other.hosts).value_or(run.hosts);
  run.mark(other.status, other.problem);
  run.test_options.merge(other.test_options);
  run.device_buffers = run.device_buffers || other.device_buffers;
  for (std::string& note : other.notes) run.note(std::move(note));
  if (run.rail.empty()) run.rail = other.rail;
  if (!other.rail.empty() && other.rail != run.rail) run.note("its other end used " + other.rail);
}

}  // namespace

void join_rail_tests(std::vector<Observation>& runs) {
  std::vector<Observation> kept;
  std::multimap<std::string, std::size_t> lone_ends;  // by their local address
  std::optional<std::size_t> last_lone;
  for (Observation& run : runs) {
    if (run.tool != "perftest" || !run.name.empty()) {
      kept.push_back(std::move(run));
      continue;
    }
    if (run.hosts.size() == 2 && run.hosts.front() == run.hosts.back()) {
      run.hosts.pop_back();
      run.nodes = 1;
      run.test_options["loopback"] = "yes";
    } else {
      take_hosts_from_file(run);
    }
    const auto [first, end] = lone_ends.equal_range(run.remote_address);
    auto twin =
        std::find_if(first, end, [&](const auto& entry) { return are_two_ends(kept[entry.second], run, false); });
    if (twin == end && last_lone && kept[*last_lone].source.source == run.source.source &&
        are_two_ends(kept[*last_lone], run, true)) {
      const auto [from, to] = lone_ends.equal_range(kept[*last_lone].local_address);
      twin = std::find_if(from, to, [&](const auto& entry) { return entry.second == last_lone; });
    } else if (twin == end) {
      last_lone = lone_ends.emplace(run.local_address, kept.size())->second;
      kept.push_back(std::move(run));
      continue;
    }
    join_ends(kept[twin->second], std::move(run));
    if (twin->second == last_lone) last_lone.reset();
    lone_ends.erase(twin);
  }
  for (Observation& run : kept) {
    if (run.tool != "perftest" || !run.name.empty()) continue;
    const bool is_mixed = std::ranges::count_if(run.hosts, is_address) == 1 && run.hosts.size() == 2;
    if (is_mixed) run.note("one of its ends is known only by an address, which would count as a host of its own");
    // Half of a pair would be blamed alone for what may be its partner's fault.
    if (is_mixed || std::ssize(run.hosts) != run.nodes) run.hosts.clear();
  }
  runs = std::move(kept);
}

}  // namespace ringside
