#include <fmt/format.h>

#include <algorithm>

#include "config/toml.hpp"
#include "core/commonest.hpp"
#include "core/name_ranges.hpp"
#include "importers/compose.hpp"
#include "topology/survey/folding.hpp"

namespace ringside {
namespace {

using Lines = std::vector<std::string>;

std::string network_key(std::string_view key) { return fmt::format("cluster.network.{}", key); }

/// Where they are the names that NCCL knows, and the same on most hosts.
Lines nic_names_of(const Cabling& cabling) {
  const Lines names = commonest(cabling.hosts, [](const Cabling::Host& host) {
    Lines own;
    std::ranges::transform(host.nics, std::back_inserter(own), &Cabling::Nic::name);
    return own;
  });
  return std::ranges::all_of(names,
                             [](const std::string& name) { return is_plain_name(name) && !name.starts_with("HCA"); })
             ? names
             : Lines{};
}

std::string rate_unless(Bandwidth rate, Bandwidth usual) {
  return rate == usual || rate == Bandwidth{} ? "" : ", rate = " + toml_string(in_bits(rate));
}

Lines patterns_for_nic(std::span<const std::string> hosts, std::size_t nic) {
  Lines patterns = as_ranges(hosts);
  for (std::string& pattern : patterns) pattern += fmt::format("/nic{}", nic);
  return patterns;
}

std::string one_or_list(const Lines& texts) {
  return texts.size() == 1 ? toml_string(texts.front()) : toml_list(texts);
}

Lines nic_entries(const Cabling& cabling, Bandwidth usual, Draft& draft) {
  std::map<std::tuple<std::string, std::size_t, Bandwidth>, Lines> plugged;
  std::map<std::size_t, Lines> down;
  for (const auto& [name, nics] : cabling.hosts) {
    for (std::size_t index = 0; index < nics.size(); ++index) {
      plugged[{nics[index].edge, index, nics[index].is_down ? usual : nics[index].rate}].push_back(name);
      if (nics[index].is_down) down[index].push_back(name);
    }
  }
  for (const auto& [nic, hosts] : down) {
    draft.add_fault(
        fmt::format("{}", fmt::join(patterns_for_nic(hosts, nic), ",")), 0,
        assumed(fmt::format("these NICs are down, since {} lacks them and other hosts have them", cabling.source)));
  }
  Lines entries;
  for (const auto& [socket, hosts] : plugged) {
    const auto& [edge, nic, rate] = socket;
    entries.push_back(fmt::format("{{from = {}, to = {}{}}}", one_or_list(patterns_for_nic(hosts, nic)),
                                  toml_string(edge), rate_unless(rate, usual)));
  }
  return entries;
}

void list_cables(const Cabling& cabling, Draft& draft) {
  std::vector<Bandwidth> rates;
  for (const Cabling::Host& host : cabling.hosts)
    std::ranges::transform(host.nics, std::back_inserter(rates), &Cabling::Nic::rate);
  const Bandwidth nic_rate = commonest(rates);
  const Bandwidth link_rate = cabling.uplinks.empty() ? nic_rate : commonest(cabling.uplinks, [](const auto& entry) {
    return std::get<Bandwidth>(entry.first);
  });
  const KeyOrigin origin = from(cabling.source);
  draft.put(network_key("kind"), "ib", origin);
  draft.put(network_key("nics_per_node"), std::to_string(cabling.hosts.front().nics.size()), origin);
  if (nic_rate > Bandwidth{}) draft.put(network_key("nic_rate"), in_bits(nic_rate), origin);
  if (link_rate > Bandwidth{} && link_rate != nic_rate) draft.put(network_key("link_rate"), in_bits(link_rate), origin);
  if (const Lines names = nic_names_of(cabling); !names.empty())
    draft.put(network_key("nic_names"), toml_list(names), origin);
  if (cabling.has_sharp) draft.put(network_key("sharp"), "true", origin);

  Lines entries = nic_entries(cabling, nic_rate, draft);
  std::map<std::tuple<std::string, int, Bandwidth>, Lines> uplinks;
  for (const auto& [cable, count] : cabling.uplinks)
    uplinks[{std::get<0>(cable), count, std::get<2>(cable)}].push_back(std::get<1>(cable));
  for (const auto& [kind, peers] : uplinks) {
    const auto& [name, count, rate] = kind;
    entries.push_back(fmt::format("{{from = {}, to = {}{}{}}}", toml_string(name), one_or_list(as_ranges(peers)),
                                  count > 1 ? fmt::format(", count = {}", count) : "", rate_unless(rate, link_rate)));
  }
  draft.put(network_key("switches"), toml_ranges(cabling.switches), origin);
  draft.put(network_key("links"), fmt::format("[{}]", fmt::join(entries, ",")), origin);
}

void list_hierarchy(const SlurmTopology& slurm, Draft& draft) {
  std::set<std::string> names;
  for (const SlurmTopology::Switch& each : slurm.switches) {
    if (!names.insert(each.name).second)
      throw InputError{each.place, fmt::format("defines {} a second time; remove one", each.name)};
  }
  Setting tree{.place = {slurm.source}};
  Lines blocks;
  const auto add = [&](const std::string& name, const Lines& children, const Place& place) {
    tree.children.push_back(text_setting(fmt::format("{}", fmt::join(as_ranges(children), ",")), place));
    tree.children.back().key = name;
  };
  for (const auto& [name, hosts, switches, place] : slurm.switches) {
    for (const std::string& child : switches) {
      if (!names.contains(child)) {
        throw InputError{
            place, fmt::format("names the switch {}, which no line defines; add it, or give the whole file", child)};
      }
    }
    add(name, switches.empty() ? hosts : switches, place);
    blocks.push_back(name);
  }
  if (slurm.has_blocks) add("between-blocks", blocks, tree.place);
  draft.put(network_key("oversubscription"), "1", assumed("Slurm does not say how many uplinks a switch has"));
  draft.put(network_key("tree"), std::move(tree),
            slurm.has_blocks
                ? assumed(fmt::format("each block of {} is one leaf, and one switch joins them", slurm.source))
                : from(slurm.source));
}

/// A NIC that is slower than its twins is a fault of the node that was looked at.
void describe_nics(const NodeFacts& node, ScenarioComposer& composer) {
  const std::vector<const PciPart*> nics = node.parts(PciPart::Kind::nic);
  if (nics.empty()) return;
  Draft& draft = composer.draft;
  const KeyOrigin origin = from(node.source);
  if (const auto kind = nics.front()->network)
    draft.put(network_key("kind"), std::string{network_names[*kind]}, origin);
  draft.put(network_key("nics_per_node"), std::to_string(nics.size()), origin);
  const Bandwidth usual = commonest(nics, &PciPart::rate);
  if (usual > Bandwidth{}) draft.put(network_key("nic_rate"), in_bits(usual), origin);
  if (draft.find(network_key("nics_per_node"))->text() != std::to_string(nics.size())) return;
  Lines names;
  for (const PciPart* nic : nics) {
    if (nic->rate > Bandwidth{} && nic->rate < usual && !composer.cabling)
      draft.add_fault(fmt::format("{}/nic{}", composer.first_host(), names.size()), nic->rate / usual, origin);
    names.push_back(nic->name);
  }
  if (std::ranges::count(names, "") == 0) draft.put(network_key("nic_names"), toml_list(names), origin);
}

void describe_ports(const Sourced<ActivePorts>& ports, Draft& draft) {
  draft.put(network_key("kind"), std::string{network_names[ports.value.network]}, from(ports.source));
  draft.put(
      network_key("nics_per_node"), std::to_string(ports.value.count),
      ports.value.are_all ? from(ports.source) : assumed(ports.source + " has further ports that are down or slower"));
  draft.put(network_key("nic_rate"), in_bits(ports.value.rate), from(ports.source));
}

/// Sockets may be the fault, so they are taken for the network only if its NICs are known to be slow ones.
void name_logged_network(const Sourced<NetworkKind>& logged, Draft& draft) {
  // A judgement: nearly all NICs of 100 Gb/s and more have RDMA.
  constexpr Bandwidth least_rate_with_rdma = gigabytes_per_second(12.5);
  const Setting* rate = draft.find(network_key("nic_rate"));
  if (logged.value != NetworkKind::tcp) {
    draft.put(network_key("kind"), "ib", assumed(logged.source + " shows RDMA, which may also be roce"));
  } else if (rate != nullptr && parse_bandwidth(rate->text(), rate->place) < least_rate_with_rdma) {
    draft.put(network_key("kind"), "tcp",
              assumed(logged.source + " used TCP sockets, which is a fault if the cluster has RDMA"));
  } else {
    draft.put(network_key("kind"), "ib",
              assumed(logged.source + " used TCP sockets, which is taken for a fault; without RDMA, write tcp"));
  }
}

/// Returns the hosts that need no network to reach each other.
int settle_domain(const GpuPreset& host, const std::optional<SlurmTopology>& slurm, Draft& draft) {
  if (host.nvlink_domain > host.gpus_per_node && host.intra == GpuInterconnect::nvswitch &&
      host.nvlink_domain % host.gpus_per_node == 0) {
    const auto size_of = [](const SlurmTopology::Switch& block) { return block.hosts.size(); };
    const bool by_blocks =
        slurm && slurm->has_blocks &&
        std::ranges::count(slurm->switches, size_of(slurm->switches.front()), size_of) == std::ssize(slurm->switches);
    if (by_blocks) {
      draft.put("cluster.nvlink_domain", std::to_string(size_of(slurm->switches.front()) * host.gpus_per_node),
                assumed("each block is one NVLink domain"));
    }
    draft.put("cluster.nvlink_domain", std::to_string(host.nvlink_domain),
              assumed("usual for " + host.name + "; hosts fill the domains in their order"));
  }
  const Setting* domain = draft.find("cluster.nvlink_domain");
  return domain != nullptr ? std::max(1, domain->integer(1, largest_nvlink_domain) / host.gpus_per_node) : 1;
}

}  // namespace

void ScenarioComposer::match_nics() {
  if (!cabling || !evidence.node) return;
  const Lines cabled = nic_names_of(*cabling);
  const auto is_absent = [&](const PciPart& nic) { return std::ranges::count(cabled, nic.name) == 0; };
  const auto nics = evidence.node->parts(PciPart::Kind::nic);
  const auto present = std::ranges::count_if(nics, [&](const PciPart* nic) { return !is_absent(*nic); });
  if (cabled.empty() || present != std::ssize(cabled) || present == std::ssize(nics)) return;
  evidence.notes.push_back(
      fmt::format("{}: only the {} NICs that {} also has are kept.", evidence.node->source, present, cabling->source));
  evidence.node->drop_nics(is_absent);
}

void ScenarioComposer::wire_network() {
  const JobFacts& job = evidence.job;
  const bool is_needed = nodes > (host ? settle_domain(*host, evidence.slurm, draft) : 1);
  const bool is_given = draft.find(network_key("topology")) != nullptr;
  if (cabling && !is_given) list_cables(*cabling, draft);
  if (evidence.node) describe_nics(*evidence.node, *this);
  if (job.ports) describe_ports(*job.ports, draft);
  if (job.network) name_logged_network(*job.network, draft);
  if (job.nics) draft.put(network_key("nics_per_node"), std::to_string(job.nics->value), from(job.nics->source));
  if (!is_needed && draft.find("cluster.network") == nullptr) return;

  draft.put(network_key("kind"), "ib", assumed("the commonest; others are roce, efa, slingshot, tcpx and tcp"));
  const bool has_rails = host && host->intra != GpuInterconnect::pcie && host->intra != GpuInterconnect::nvlink_bridge;
  draft.put(network_key("nics_per_node"), has_rails ? std::to_string(host->gpus_per_node) : "1",
            assumed(has_rails ? "one for each GPU" : "the least"));
  if (is_needed) {
    draft.require(network_key("nic_rate"), "400 Gb/s",
                  fmt::format("no file gives the rate of a NIC, which {} nodes need", nodes));
  }
  if (draft.find(network_key("nic_rate")) == nullptr) {
    evidence.notes.emplace_back("No file gives the NICs' rate. For more nodes, add nic_rate to [cluster.network].");
    return;
  }
  if (evidence.slurm && !cabling && !is_given) list_hierarchy(*evidence.slurm, draft);
  if (is_needed && !evidence.slurm && !cabling && draft.find(network_key("links")) == nullptr &&
      draft.find(network_key("tree")) == nullptr) {
    draft.put(network_key("topology"), "rail-optimised",
              assumed("and non-blocking; topology.conf or ibnetdiscover has the real one"));
  }
  if (evidence.node && evidence.node->lacks_gdr && is_needed) {
    evidence.notes.push_back(evidence.node->source +
                             " shows no GPUDirect RDMA, which is taken for a fault. If it is intended, add "
                             "NCCL_NET_GDR_LEVEL = \"LOC\" to [job.env].");
  }
}

}  // namespace ringside
