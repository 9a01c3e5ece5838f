#include "measure/logs/debug_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "measure/logs/line.hpp"

namespace ringside {
namespace {

constexpr std::size_t most_transports = 32;
constexpr std::size_t most_choices = 100'000;
constexpr std::size_t longest_name = 32;
constexpr auto npos = std::string_view::npos;

std::string_view after(std::string_view text, std::string_view marker) {
  const std::size_t start = text.find(marker);
  return start == npos ? "" : text.substr(start + marker.size());
}

std::string_view first_word(std::string_view text) { return text.substr(0, std::min(text.find(' '), longest_name)); }

/// The name of an algorithm or a protocol. NCCL 2.20 to 2.23 print its index instead.
template <std::size_t Count>
std::string known_spelling(std::string_view word, const std::array<std::string_view, Count>& names) {
  const auto number = to_integer(word);
  for (std::size_t index = 0; index < Count; ++index) {
    if (number == index || normalized_name(names.at(index)) == normalized_name(word))
      return std::string{names.at(index)};
  }
  return "";
}

/// Without the numbers of NICs and relays: "NET/IB/1(2)/GDRDMA" gives "NET/IB/GDRDMA".
std::string transport_of(std::string_view route) {
  std::string name;
  for (const std::string_view part : split(route, "/")) {
    if (is_digit(part.front())) continue;
    name += name.empty() ? "" : "/";
    name += trimmed(part.substr(0, std::min({part.find('('), part.find(" comm "), longest_name})));
  }
  return name == "direct shared memory" ? "SHM" : name;
}

}  // namespace

void NcclDebugInfo::read(std::string_view message) {
  seen_ = true;
  // Where two processes wrote over each other, neither half can be trusted.
  if (contains(message, "] NCCL INFO")) return;
  if (message.starts_with("Channel ") || message.starts_with("Ring ")) {
    read_channel(message);
  } else if (message.starts_with("comm ") || message.starts_with("ncclCommInit")) {
    for (const std::string_view marker : {" nranks ", " nRanks "}) {
      if (!ranks_) ranks_ = to_count(first_word(after(message, marker)), most_ranks);
    }
    if (!nodes_) nodes_ = to_count(first_word(after(message, " nNodes ")), most_ranks);
  } else if (message.starts_with("NCCL version ") || message.starts_with("RCCL version ")) {
    const std::string_view rest = message.substr(std::min(message.find_first_of("0123456789"), message.size()));
    version_ = first_word(rest.substr(0, rest.find_first_not_of("0123456789.")));
  } else if (message.starts_with("Using network ")) {
    add_transport(fmt::format("network {}", trimmed(after(message, "network ").substr(0, longest_name))));
  } else if (message.starts_with("NET/IB : Using [0]")) {
    // "[0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB ..."
    const auto is_nic = [](std::string_view word) { return word.size() > 1 && word[0] == '[' && is_digit(word[1]); };
    const int nics = static_cast<int>(std::ranges::count_if(split(message.substr(0, message.find(';')), " "), is_nic));
    if (contains(message, ";")) fewest_nics_ = std::min(nics, fewest_nics_.value_or(nics));
  } else if (message.starts_with("NVLS multicast support is ")) {
    has_nvls_ = has_nvls_.value_or(true) && !contains(message, "not available");
  } else if (message.starts_with("NCCL_") || message.starts_with("RCCL_")) {
    read_setting(message, message.find(' '));
  } else if (const std::size_t arrow = message.substr(0, 2 * longest_name).find(" Bytes -> Algo "); arrow != npos) {
    read_choice(message, arrow);
  }
}

void NcclDebugInfo::read_channel(std::string_view message) {
  if (const std::string_view route = after(message, " via "); !route.empty()) {
    add_transport(transport_of(route));
  } else if (!contains(message, "->")) {
    if (const auto count = to_count(leading_digits(after(message, "/")), most_ranks)) channels_ = count;
  }
}

void NcclDebugInfo::add_transport(std::string name) {
  if (transports_.size() < most_transports) transports_.insert(std::move(name));
}

void NcclDebugInfo::read_setting(std::string_view message, std::size_t verb) {
  if (verb == npos) return;
  for (const std::string_view marker : {" set by environment to ", " set to "}) {
    if (!message.substr(verb).starts_with(marker)) continue;
    std::string_view value = trimmed(message.substr(verb + marker.size()));
    if (value.ends_with('.')) value.remove_suffix(1);
    record_variable(message.substr(0, verb), value, settings_);
  }
}

void NcclDebugInfo::read_choice(std::string_view message, std::size_t arrow) {
  constexpr auto algorithms =
      std::to_array<std::string_view>({"Tree", "Ring", "CollNetDirect", "CollNetChain", "NVLS", "NVLSTree", "PAT"});
  constexpr auto protocols = std::to_array<std::string_view>({"LL", "LL128", "Simple"});
  const std::string_view lead = message.substr(0, arrow);
  const auto size = to_integer(lead.substr(lead.rfind(' ') + 1));
  if (!size || choices_.size() >= most_choices || choices_.contains(*size)) return;
  const std::string_view algorithm = first_word(after(message, " Algo "));
  Choice choice{known_spelling(algorithm, algorithms), known_spelling(first_word(after(message, " proto ")), protocols),
                !to_integer(algorithm) && (lead.starts_with("AllGather") || lead.starts_with("ReduceScatter"))};
  if (!choice.algorithm.empty() && !choice.protocol.empty()) choices_.emplace(*size, std::move(choice));
}

void NcclDebugInfo::describe(Observation& run) const {
  if (run.nccl.empty()) run.nccl = version_;
  if (!run.nodes && run.ranks == ranks_) run.nodes = nodes_;
  for (const auto& [name, value] : settings_) run.env[name] = value;
  run.transports = transports_;
  run.channels = channels_;
  if (fewest_nics_) run.stack["nics"] = std::to_string(*fewest_nics_);
  if (has_nvls_) run.stack["nvls"] = *has_nvls_ ? "available" : "not available";
  if (choices_.empty()) return;
  const int divisor = choices_.begin()->second.per_rank ? run.ranks.value_or(0) : 1;
  for (Point& point : run.points) {
    const auto choice = divisor > 0 ? choices_.find(whole_bytes(point.size) / divisor) : choices_.end();
    if (choice == choices_.end()) continue;
    point.algorithm = choice->second.algorithm;
    point.protocol = choice->second.protocol;
  }
}

bool shows_sockets(const Observation& run) {
  const auto over_sockets = [](const std::string& name) { return name.starts_with("NET/Socket"); };
  const auto over_network = [](const std::string& name) { return name.starts_with("NET/"); };
  // Hosts of one NVLink domain need no network, and then the log shows no route over it.
  const bool shows_routes =
      std::ranges::any_of(run.transports, [](const std::string& name) { return name.starts_with("P2P/MNNVL"); }) ||
      std::ranges::any_of(run.transports, over_network);
  return run.nodes > 1 &&
         (shows_routes ? std::ranges::any_of(run.transports, over_sockets) : run.transports.contains("network Socket"));
}

std::string NcclDebugInfo::summary() const {
  if (!seen_) return "";
  std::string text = version_.empty() ? "NCCL" : "NCCL " + version_;
  if (ranks_) text += " on " + counted(*ranks_, "rank");
  if (channels_) text += " with " + counted(*channels_, "channel");
  if (!transports_.empty()) text += fmt::format(" over {}", fmt::join(transports_, ", "));
  return text;
}

}  // namespace ringside
