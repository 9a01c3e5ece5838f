#include <fmt/core.h>

#include <algorithm>

#include "report/heading.hpp"
#include "report/reports.hpp"
#include "report/topology/views.hpp"

namespace ringside {
namespace {

/// Beyond so many, links are listed for the first node and the switches only.
constexpr std::size_t most_links_listed = 200'000;

constexpr PerLinkClass<const char*> class_names{
    {"nvswitch", "nvlink", "xgmi", "c2c", "pcie", "pcie_root", "socket", "memory", "network", "uplink"}};

bool is_complete(const Topology& topology) { return std::cmp_less_equal(topology.link_count() / 2, most_links_listed); }

Table links_table(const Topology& topology) {
  Table table{.key = "links",
              .columns = {{"name"}, {"from"}, {"to"}, {"class"}, {"rate_GBps"}, {"efficiency"}},
              .in_text = false};
  for (LinkId id = 0; id < topology.link_count() && table.rows.size() < most_links_listed; id += 2) {
    const Link& link = topology.link(id);
    const bool is_repeat = id >= topology.links_per_host() && id < topology.first_fabric_link() && !link.is_faulty();
    if (link.is_trunk || (is_repeat && !is_complete(topology))) continue;
    table.rows.push_back({topology.link_name(id), topology.device_name(link.from), topology.device_name(link.to),
                          class_names[link.link_class], in_gigabytes_per_second(link.line_rate), link.health});
  }
  return table;
}

constexpr EnumArray<PathType, std::string_view, path_type_names.words.size()> path_meanings{
    {"the same device", "over NVLink or xGMI", "over NVLink, through another GPU", "over C2C",
     "through one PCIe switch", "through several PCIe switches", "over C2C and PCIe",
     "over NVLink to the GPU beside the NIC", "through a CPU", "between sockets", "over the network"}};

void add_route(const Topology& topology, const RouteBetween& route, Document& document) {
  const Path& path = route.path;
  std::string remark;
  if (route.gpu_to_nic) {
    remark = fmt::format("; GPU to NIC is {}, {} GPUDirect RDMA", path_type_names[*route.gpu_to_nic],
                         route.has_gpudirect ? "with" : "without");
  }
  if (route.through_host_memory) remark = "; without P2P, so through host memory";
  Table table{
      .key = "route",
      .title = fmt::format("From {} to {}: {}, {}{}", topology.device_name(route.from), topology.device_name(route.to),
                           path_type_names[path.type], path_meanings[path.type], remark),
      .columns = {{"from", "from"}, {"to", "to"}, {"link", "link"}, {"rate_GBps", "rate", "GB/s", 1}}};
  for (const LinkId id : path.links) {
    const Link& link = topology.link(id);
    table.rows.push_back({topology.device_name(link.from), topology.device_name(link.to), topology.link_name(id),
                          in_gigabytes_per_second(link.line_rate * link.health)});
  }
  if (path.type == PathType::net)
    table.notes.emplace_back("Where several ways are equally short, this is one of them.");
  document.facts.emplace_back("path_type", std::string{path_type_names[path.type]});
  document.tables.insert(document.tables.begin(), std::move(table));
}

void add_bisections(const TopologyOutcome& outcome, Document& document) {
  const auto in_host = outcome.node_bisection;
  const auto across = outcome.network_bisection;
  const auto cell = [](std::optional<Bandwidth> rate) { return rate ? Cell{in_gigabytes_per_second(*rate)} : Cell{}; };
  document.facts.insert(document.facts.end(),
                        {{"bisection_GBps", cell(across ? across : in_host)}, {"node_bisection_GBps", cell(in_host)}});
  if (in_host) document.heading.push_back(fmt::format("Bisection of a node's GPUs: {} each way", in_bytes(*in_host)));
  const Cluster& cluster = outcome.cluster->cluster();
  if (!across || !cluster.network) return;
  const int half = cluster.nodes / 2;
  document.heading.push_back(fmt::format(
      "Bisection of the network: {} each way between the first and the last {}, {:.0f}% of what their NICs can send",
      in_bytes(*across), counted(half, "node"),
      100 * (*across / (cluster.network->nic_rate * cluster.nics_per_node() * half))));
}

void add_section(const std::string& title, const std::vector<std::string>& lines, Document& document) {
  document.heading.insert(document.heading.end(), {"", title});
  document.heading.insert(document.heading.end(), lines.begin(), lines.end());
}

}  // namespace

Report report_of(const TopologyOutcome& outcome, Format format) {
  const Cluster& cluster = outcome.cluster->cluster();
  const Topology& topology = outcome.cluster->topology();
  Report result{{.heading = {"Ringside topology; rates are line rates in one direction", cluster_line(cluster)},
                 .facts = {{"kind", "topology"},
                           {"nodes", cluster.nodes},
                           {"gpus", topology.count_of(DeviceKind::gpu)},
                           {"nics", topology.count_of(DeviceKind::nic)},
                           {"switches", std::ssize(topology.wiring().switches)},
                           {"pcie_switches", topology.count_of(DeviceKind::pcie_switch)},
                           {"nvswitches", topology.count_of(DeviceKind::nvswitch)},
                           {"lists_all_links", is_complete(topology)}}}};
  Document& document = result.document;
  if (format == Format::json || format == Format::csv) document.tables.push_back(links_table(topology));
  const FoldedFabric fabric = fold_fabric(topology);
  if (format == Format::dot) result.verbatim = dot_text(topology, fabric);
  if (outcome.route) {
    add_route(topology, *outcome.route, document);
    return result;
  }
  add_bisections(outcome, document);
  Table oddities{.key = "oddities", .columns = {{"kind"}, {"text"}}, .in_text = false};
  std::vector<std::string> lines;
  for (const auto& [kind, text] : outcome.oddities) {
    oddities.rows.push_back({kind, text});
    lines.push_back("  " + text);
  }
  document.tables.push_back(std::move(oddities));
  add_section(lines.empty() ? "No oddities" : "Oddities", lines, document);
  add_section("Each node", host_outline(cluster, topology), document);
  if (cluster.network) {
    const std::string& design = cluster.network->fabric->description();
    add_section("The network: " + (design.empty() ? "non-blocking, with one switch standing for each rail" : design),
                fabric_outline(fabric), document);
  }
  return result;
}

}  // namespace ringside
