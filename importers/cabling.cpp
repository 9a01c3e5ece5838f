#include "importers/cabling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/commonest.hpp"
#include "core/name_ranges.hpp"
#include "core/text.hpp"

namespace ringside {
namespace {

using Hosts = std::vector<Cabling::Host>;

std::string plain(std::string name) {
  std::ranges::replace_if(name, [](char letter) { return !is_plain_name({&letter, 1}); }, '_');
  return name;
}

/// "MF0;leaf-1:MQM9700/U1" is "leaf-1", and the director's "MF0;core:MCS8500/L01/U1" is "core-L01".
std::string switch_name(std::string_view description) {
  description.remove_prefix(description.find(';') + 1);
  const std::vector<std::string_view> place =
      split(description.substr(std::min(description.find(':'), description.size())), "/");
  std::string name{trimmed(description.substr(0, description.find(':')))};
  if (place.size() > 2) name.append("-").append(place[1]);
  return plain(name.empty() || contains(name, "Mellanox Technologies") ? "switch" : name);
}

/// By GUID. Names that several share get the GUID added.
std::map<std::string, std::string> name_switches(const Subnet& subnet) {
  std::map<std::string, std::string> names;
  std::map<std::string, int> uses;
  for (const auto& [guid, member] : subnet.members) {
    if (member.is_switch) ++uses[names[guid] = switch_name(member.description)];
  }
  for (auto& [guid, name] : names) name += uses[name] > 1 ? "-" + plain(guid) : "";
  return names;
}

/// An adapter has its maker's description until its host gives it one.
bool names_its_host(std::string_view description) {
  const std::vector<std::string_view> words = split(description, " ");
  return !words.empty() && is_plain_name(words[0]) && words[0] != "localhost" && words[0] != "localhost.localdomain" &&
         !contains(description, "Mellanox") && !contains(description, "ConnectX");
}

class CablingMaker {
 public:
  CablingMaker(const Subnet& subnet, ImportNotes& notes)
      : subnet_{subnet}, notes_{notes}, switches_{name_switches(subnet)}, cabling_{subnet.source} {}

  [[nodiscard]] Cabling make(const std::set<std::string>& wanted) && {
    for (const auto& [guid, name] : switches_) cabling_.switches.push_back(name);
    std::ranges::sort(cabling_.switches, naturally_less);
    for (const auto& [ends, rate] : subnet_.cables) add_cable(ends.first, ends.second, rate);
    gather_hosts(wanted);
    even_out();
    const auto only_named = std::ranges::count_if(
        subnet_.members, [](const auto& entry) { return entry.second.is_switch && !entry.second.has_own_entry; });
    if (only_named > 0) {
      note(fmt::format(
          "the file may be cut short, as it only mentions {} of its switches, whose other cables are unknown",
          only_named));
    }
    return std::move(cabling_);
  }

 private:
  void note(const std::string& text) { notes_.push_back(fmt::format("{}: {}.", subnet_.source, text)); }

  void add_cable(const Subnet::Port& first, const Subnet::Port& second, Bandwidth rate) {
    const bool first_is_switch = switches_.contains(first.guid);
    if (first_is_switch && switches_.contains(second.guid)) {
      const auto [lower, upper] = std::minmax(switches_.at(first.guid), switches_.at(second.guid));
      ++cabling_.uplinks[{lower, upper, rate}];
      return;
    }
    const auto& [adapter, edge] = first_is_switch ? std::tie(second, first) : std::tie(first, second);
    const std::string& description = subnet_.members.at(adapter.guid).description;
    // A switch's SHARP aggregation node shows as an adapter.
    const bool reduces = contains(description, "Aggregation Node");
    cabling_.has_sharp = cabling_.has_sharp || reduces;
    if (reduces || !switches_.contains(edge.guid)) return;
    const std::vector<std::string_view> words = split(description, " ");
    const std::string name =
        std::string{words.size() > 1 ? words[1] : ""} + (adapter.number > 1 ? fmt::format(":{}", adapter.number) : "");
    if (names_its_host(description)) {
      named_[std::string{words[0]}].push_back({name, switches_.at(edge.guid), rate});
    } else {
      nameless_["hca-" + plain(adapter.guid)].push_back({"", switches_.at(edge.guid), rate});
    }
  }

  void gather_hosts(const std::set<std::string>& wanted) {
    if (named_.empty() && !nameless_.empty())
      note("no adapter names its host, so each is taken for a host of its own; rdma-ndd names them");
    if (!named_.empty() && !nameless_.empty()) {
      note(fmt::format("adapters that do not name their host are left out, {} in all; rdma-ndd names them",
                       nameless_.size()));
    }
    for (auto& [name, nics] : named_.empty() ? nameless_ : named_) {
      std::ranges::stable_sort(nics, naturally_less, &Cabling::Nic::name);
      cabling_.hosts.push_back({name, std::move(nics)});
    }
    Hosts& hosts = cabling_.hosts;
    if (hosts.empty()) {
      throw InputError{
          {subnet_.source},
          "shows no host's adapter on a switch; run ibnetdiscover on a host of the fabric, and save all of it"};
    }
    std::ranges::sort(hosts, naturally_less, &Cabling::Host::name);
    const auto is_unwanted = [&](const Cabling::Host& host) {
      return !wanted.contains(lower_case(host.name.substr(0, host.name.find('.'))));
    };
    if (!std::ranges::all_of(hosts, is_unwanted)) leave_out(is_unwanted, "hosts that Slurm's file lacks");
  }

  void leave_out(const std::function<bool(const Cabling::Host&)>& is_unwanted, const std::string& which) {
    std::vector<std::string> names;
    for (const Cabling::Host& host : cabling_.hosts) {
      if (is_unwanted(host)) names.push_back(host.name);
    }
    std::erase_if(cabling_.hosts, is_unwanted);
    if (!names.empty()) note(fmt::format("{} are left out: {}", which, brief_ranges(names)));
  }

  using NicNames = std::vector<std::string>;

  /// The places of a host's NICs among those of a complete host, by name if that can be done.
  static std::vector<Cabling::Nic> aligned(std::vector<Cabling::Nic> nics, const std::set<NicNames>& patterns) {
    const std::size_t count = patterns.begin()->size();
    const Cabling::Nic down{.edge = nics.front().edge, .is_down = true};
    for (const NicNames& pattern : patterns) {
      std::vector<Cabling::Nic> placed;
      for (const std::string& name : pattern) {
        const auto found = std::ranges::find(nics, name, &Cabling::Nic::name);
        placed.push_back(found != nics.end() ? *found : down);
      }
      if (std::cmp_equal(std::ranges::count(placed, false, &Cabling::Nic::is_down), std::min(count, nics.size())))
        return placed;
    }
    nics.resize(count, down);
    return nics;
  }

  void even_out() {
    Hosts& hosts = cabling_.hosts;
    // By NICs, so that many small servers do not outvote the GPU nodes.
    std::vector<std::size_t> votes;
    for (const Cabling::Host& host : hosts) votes.insert(votes.end(), host.nics.size(), host.nics.size());
    const std::size_t usual = commonest(votes);
    leave_out([&](const Cabling::Host& host) { return 2 * host.nics.size() <= usual; },
              fmt::format("hosts with at most half of the usual {} NICs", usual));
    std::set<NicNames> patterns;
    std::vector<std::string> with_more;
    for (const Cabling::Host& host : hosts) {
      NicNames names;
      std::ranges::transform(host.nics, std::back_inserter(names), &Cabling::Nic::name);
      if (names.size() > usual) with_more.push_back(host.name);
      if (names.size() == usual) patterns.insert(std::move(names));
    }
    if (!with_more.empty()) {
      note(fmt::format("only {} of each host are kept, and these have more: {}",
                       counted(static_cast<long long>(usual), "NIC"), brief_ranges(with_more)));
    }
    for (Cabling::Host& host : hosts) {
      if (host.nics.size() != usual) host.nics = aligned(std::move(host.nics), patterns);
    }
  }

  const Subnet& subnet_;
  ImportNotes& notes_;
  std::map<std::string, std::string> switches_;
  std::map<std::string, std::vector<Cabling::Nic>> named_;
  std::map<std::string, std::vector<Cabling::Nic>> nameless_;
  Cabling cabling_;
};

}  // namespace

Cabling cabling_of(const Subnet& subnet, const std::set<std::string>& wanted, ImportNotes& notes) {
  return CablingMaker{subnet, notes}.make(wanted);
}

}  // namespace ringside
