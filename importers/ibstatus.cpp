// Reads the NICs of one host from the output of `ibstatus` or `ibstat`.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "importers/job_facts.hpp"
#include "measure/logs/line.hpp"
#include "topology/survey/folding.hpp"

namespace ringside {
namespace {

struct RdmaPort {
  std::string device;
  bool is_active = false;
  NetworkKind network = NetworkKind::ib;
  Bandwidth rate;
};

/// Of the first host, if there are several: its last port is the one before a device comes again.
std::vector<RdmaPort> ports_in(const SourceText& source) {
  std::vector<RdmaPort> ports;
  for (const auto& [text, place] : source.lines) {
    if (text.starts_with("Infiniband device '") || text.starts_with("CA '")) {
      const std::vector<std::string_view> parts = split(text, "'");
      const std::string device{parts.size() > 1 ? parts[1] : ""};
      if (std::ranges::count(ports, device, &RdmaPort::device) > 0 && !contains(text, "port 2")) break;
      ports.push_back({device});
    }
    const std::size_t colon = text.find(':');
    if (ports.empty() || colon == std::string::npos) continue;
    const std::string key = normalized_name(text.substr(0, colon));
    const std::string value = lower_case(trimmed(text.substr(colon + 1)));
    if (key == "state") ports.back().is_active = value.ends_with("active");
    if (key == "linklayer" && value == "ethernet") ports.back().network = NetworkKind::roce;
    if (key == "rate")
      ports.back().rate = gigabytes_per_second(to_number(value.substr(0, value.find(' '))).value_or(0) / 8);
  }
  return ports;
}

}  // namespace

bool read_ibstatus(const SourceText& source, JobFacts& job, ImportNotes& notes) {
  const std::vector<RdmaPort> ports = ports_in(source);
  if (ports.empty()) return false;
  std::map<std::pair<NetworkKind, Bandwidth>, int> counts;
  for (const RdmaPort& port : ports) {
    if (port.is_active && port.rate > Bandwidth{}) ++counts[{port.network, port.rate}];
  }
  if (counts.empty())
    throw InputError{{source.name}, "shows no active port with a rate; bring the links up, and save it again"};
  const auto [sort, count] =
      *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.first.second * entry.second; });
  std::vector<std::string> others;
  for (const RdmaPort& port : ports) {
    if (!port.is_active || std::pair{port.network, port.rate} != sort)
      others.push_back(fmt::format("{} ({})", port.device, port.is_active ? in_bits(port.rate) : "down"));
  }
  if (!others.empty()) {
    notes.push_back(fmt::format(
        "{}: these ports are left out: {}. If they should carry NCCL's traffic, they are faulty; raise nics_per_node.",
        source.name, abridged(others, 8)));
  }
  job.ports = {{sort.first, count, sort.second, others.empty()}, source.name};
  return true;
}

}  // namespace ringside
