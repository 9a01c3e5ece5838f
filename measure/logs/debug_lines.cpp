#include "measure/logs/debug_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "measure/logs/line.hpp"

namespace ringside {
namespace {

constexpr std::size_t most_transports = 32;
constexpr std::size_t most_choices = 100'000;
constexpr std::size_t longest_name = 32;
constexpr std::size_t longest_sign = 160;
/// A judgement: the two hardware threads of one core cannot run a rank and its proxy thread at full speed.
constexpr int most_cpus_of_one_core = 2;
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

/// "Setting affinity for GPU 1 to 01,00000001", or in later releases a list such as "0-15,64-79" or "0".
bool binds_to_one_core(std::string_view message) {
  if (contains(message, " is empty, ignoring")) return true;
  const std::string_view cpus =
      message.starts_with("Setting") ? after(message, " to ") : first_word(after(message, " is "));
  if (cpus.empty() || contains(cpus, "-")) return false;
  if (!message.starts_with("Setting")) return std::ssize(split(cpus, ",")) <= most_cpus_of_one_core;
  constexpr std::string_view digits = "0123456789abcdef";
  int count = 0;
  for (const char digit : trimmed(cpus)) count += digit == ',' ? 0 : std::popcount(digits.find(digit));
  return count <= most_cpus_of_one_core;
}

}  // namespace

void NcclDebugInfo::read(std::string_view message) {
  seen_ = true;
  const std::string_view start = message.substr(0, 2 * longest_name);
  // NCCL writes such a line for every call. They fill a long log, and hold nothing that we read.
  if (contains(start, ": opCount ")) return;
  // Where two processes wrote over each other, neither half can be trusted.
  if (contains(message, "] NCCL INFO")) return;
  if (message.starts_with("Channel ") || message.starts_with("Ring ")) {
    read_channel(message);
  } else if (const std::size_t arrow = start.find(" Bytes -> Algo "); arrow != npos) {
    read_choice(message, arrow);
  } else if (message.starts_with("comm ") || message.starts_with("ncclCommInit")) {
    read_communicator(message);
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
  } else {
    read_sign(message);
  }
}

void NcclDebugInfo::read_sign(std::string_view message) {
  const std::string_view start = message.substr(0, longest_name);
  if (contains(start, "GPU Direct RDMA ")) {
    if (contains(message, "Disabled")) add_sign(LogSign::gdr_disabled, message);
    has_gdr_path_ = has_gdr_path_ || contains(message, "Enabled for GPU");
  } else if (message.starts_with("Could not find a path for pattern")) {
    add_sign(LogSign::graph_search_failed, message);
  } else if (message.starts_with("Loading topology file")) {
    add_sign(LogSign::topology_file, message);
  } else if (message.starts_with("Pattern 4,")) {
    // The ring's paths: inside the host, and to the NIC.
    if (contains(message, "/SYS") && !contains(message, " 0.100000/")) add_sign(LogSign::far_nic, message);
    if (contains(message, "type NV")) add_sign(LogSign::nvlink, message);
  } else if (message.starts_with("Setting affinity for GPU") || message.starts_with("ncclTopoGetCpuAffinity: ")) {
    if (binds_to_one_core(message)) add_sign(LogSign::few_cores, message);
  } else if (contains(start, " [Symmetric]")) {
    test_options_["buffers"] = "symmetric";
  } else if (contains(start, " [Copy Engine]")) {
    test_options_["cta_policy"] = "2";
  } else if (const std::string_view link = trimmed(message); link.starts_with("+ NVL[")) {
    add_sign(LogSign::nvlink, link);
  } else if (link.starts_with("+ PCI[") && contains(link, "] - GPU/") && gpu_slot_rates_.size() < most_transports) {
    if (const auto rate = to_number(after(link.substr(0, link.find(']')), "["))) gpu_slot_rates_.insert(*rate);
  }
}

void NcclDebugInfo::add_sign(LogSign sign, std::string_view message) {
  signs_.try_emplace(sign, trimmed(message.substr(0, longest_sign)));
}

void NcclDebugInfo::read_warning(std::string_view line) {
  const std::string_view message = trimmed(after(line, "NCCL WARN"));
  signs_.erase(LogSign::warning);
  add_sign(LogSign::warning, message);
  if (contains(line, "nvls.cc") || contains(message, "NVLink SHARP")) {
    add_sign(LogSign::nvls_failure, line.substr(line.rfind(' ', line.find(" NCCL WARN") - 1) + 1));
  }
}

void NcclDebugInfo::read_process(std::string_view prefix) {
  if (process_id_) return;
  const std::vector<std::string_view> words = split(prefix, " ");
  const std::vector<std::string_view> parts = split(words.size() < 2 ? "" : words[words.size() - 2], ":");
  if (parts.size() < 3) return;
  host_ = parts[parts.size() - 3];
  process_id_ = to_count(parts[parts.size() - 2], most_ranks);
}

Observation NcclDebugInfo::alone(const Place& place) const {
  Observation launch{.source = place, .tool = "nccl-debug", .ranks = ranks_};
  if (process_id_) {
    launch.hosts = {host_};
    launch.process_ids = {*process_id_};
  }
  describe(launch);
  return launch;
}

void NcclDebugInfo::read_communicator(std::string_view message) {
  for (const std::string_view marker : {" nranks ", " nRanks "}) {
    if (!ranks_) ranks_ = to_count(first_word(after(message, marker)), most_ranks);
  }
  if (!nodes_) nodes_ = to_count(first_word(after(message, " nNodes ")), most_ranks);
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
  run.test_options.insert(test_options_.begin(), test_options_.end());
  run.signs.insert(signs_.begin(), signs_.end());
  // On a healthy host it is still disabled between each GPU and the NICs far from it.
  if (has_gdr_path_) run.signs.erase(LogSign::gdr_disabled);
  if (gpu_slot_rates_.size() > 1) {
    run.signs[LogSign::uneven_pcie] = fmt::format("PCI[{:.1f}] - GPU", *gpu_slot_rates_.begin());
  }
  if (choices_.empty()) return;
  const int divisor = choices_.begin()->second.per_rank ? run.ranks.value_or(0) : 1;
  for (Point& point : run.points) {
    const auto choice = divisor > 0 ? choices_.find(whole_bytes(point.size) / divisor) : choices_.end();
    if (choice == choices_.end()) continue;
    point.algorithm = choice->second.algorithm;
    point.protocol = choice->second.protocol;
  }
}

void add_debug_facts(const Observation& debug_file, Observation& run) {
  if (run.nccl.empty()) run.nccl = debug_file.nccl;
  if (!run.channels) run.channels = debug_file.channels;
  run.env.insert(debug_file.env.begin(), debug_file.env.end());
  run.test_options.insert(debug_file.test_options.begin(), debug_file.test_options.end());
  run.transports.insert(debug_file.transports.begin(), debug_file.transports.end());
  run.signs.insert(debug_file.signs.begin(), debug_file.signs.end());
  for (const auto& [name, value] : debug_file.stack) {
    // The host with the fewest NICs, or without NVLS, sets the pace.
    std::string& kept = run.stack.try_emplace(name, value).first->second;
    if (value == "not available" || to_integer(value) < to_integer(kept)) kept = value;
  }
}

bool shows_sockets(const Observation& run) {
  const auto over_sockets = [](const std::string& name) { return name.starts_with("NET/Socket"); };
  const auto over_network = [](const std::string& name) { return name.starts_with("NET/"); };
  // Hosts of one NVLink domain need no network, and then the log shows no route over it.
  const bool shows_routes =
      std::ranges::any_of(run.transports, [](const std::string& name) { return name.starts_with("P2P/MNNVL"); }) ||
      std::ranges::any_of(run.transports, over_network);
  // Old releases do not say how many nodes there are, but log routes over the network only between nodes.
  return run.nodes.value_or(shows_routes ? 2 : 1) > 1 &&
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
