#include <fmt/core.h>

#include <algorithm>

#include "cli/heading.hpp"
#include "cli/output.hpp"
#include "cli/overrides.hpp"
#include "cli/topology/views.hpp"
#include "topology/survey/bisection.hpp"
#include "topology/survey/oddities.hpp"

namespace ringside {
namespace {

/// Beyond so many, links are listed for the first node and the switches only.
constexpr std::size_t most_links_listed = 200'000;

constexpr PerLinkClass<const char*> class_names{
    {"nvswitch", "nvlink", "xgmi", "c2c", "pcie", "pcie_root", "socket", "memory", "network", "uplink"}};

bool is_complete(const Topology& topology) { return topology.links().size() / 2 <= most_links_listed; }

Table links_table(const Topology& topology) {
  Table table{.key = "links",
              .columns = {{"name"}, {"from"}, {"to"}, {"class"}, {"rate_GBps"}, {"efficiency"}},
              .in_text = false};
  for (LinkId id = 0; id < std::ssize(topology.links()) && table.rows.size() < most_links_listed; id += 2) {
    const Link& link = topology.link(id);
    const bool is_repeat = id >= topology.links_per_host() && id < topology.first_fabric_link() && !link.is_faulty();
    if (link.is_trunk || (is_repeat && !is_complete(topology))) continue;
    table.rows.push_back({topology.link_name(id), topology.device_name(link.from), topology.device_name(link.to),
                          class_names[link.link_class], in_gigabytes_per_second(link.line_rate), link.health});
  }
  return table;
}

void add_bisections(const Scenario& scenario, Document& document) {
  const auto in_host = host_bisection(scenario.topology);
  const auto across = network_bisection(scenario.topology);
  const auto cell = [](std::optional<Bandwidth> rate) { return rate ? Cell{in_gigabytes_per_second(*rate)} : Cell{}; };
  document.facts.insert(document.facts.end(),
                        {{"bisection_GBps", cell(across ? across : in_host)}, {"node_bisection_GBps", cell(in_host)}});
  if (in_host) document.heading.push_back(fmt::format("Bisection of a node's GPUs: {} each way", in_bytes(*in_host)));
  const Cluster& cluster = scenario.cluster;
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

Result show_topology(const Arguments& arguments, Warnings& warnings) {
  if (arguments.scenario.empty())
    throw InputError{{}, "name a scenario, such as scenarios/fat_tree.toml; 'predict-cli init' writes one"};
  const Scenario scenario = load_scenario(arguments, warnings);
  const Cluster& cluster = scenario.cluster;
  const Topology& topology = scenario.topology;
  const auto count = [&](DeviceKind kind) { return std::ranges::count(topology.devices(), kind, &Device::kind); };
  Result result{{.heading = {"Ringside topology; rates are line rates in one direction", cluster_line(cluster)},
                 .facts = {{"kind", "topology"},
                           {"nodes", cluster.nodes},
                           {"gpus", count(DeviceKind::gpu)},
                           {"nics", count(DeviceKind::nic)},
                           {"switches", std::ssize(topology.wiring().switches)},
                           {"pcie_switches", count(DeviceKind::pcie_switch)},
                           {"nvswitches", count(DeviceKind::nvswitch)},
                           {"lists_all_links", is_complete(topology)}}}};
  Document& document = result.document;
  const Output output{arguments};
  if (output.has(Format::json) || output.has(Format::csv)) document.tables.push_back(links_table(topology));
  const FoldedFabric fabric = fold_fabric(topology);
  if (output.has(Format::dot)) result.verbatim[Format::dot] = dot_text(topology, fabric);
  if (!arguments.route.empty()) {
    add_route(scenario, arguments.route.front(), arguments.route.back(), document);
    return result;
  }
  add_bisections(scenario, document);
  Table oddities{.key = "oddities", .columns = {{"kind"}, {"text"}}, .in_text = false};
  std::vector<std::string> lines;
  for (const auto& [kind, text] : find_oddities(cluster, topology)) {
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
