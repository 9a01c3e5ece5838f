#include <fmt/core.h>

#include <algorithm>

#include "cli/topology/views.hpp"
#include "model/job_model.hpp"
#include "topology/part_names.hpp"

namespace ringside {
namespace {

constexpr EnumArray<PathType, std::string_view, path_type_names.words.size()> meanings{
    {"the same device", "over NVLink or xGMI", "over NVLink, through another GPU", "over C2C",
     "through one PCIe switch", "through several PCIe switches", "over C2C and PCIe",
     "over NVLink to the GPU beside the NIC", "through a CPU", "between sockets", "over the network"}};

DeviceId device_named(const Topology& topology, const std::string& given) {
  const bool in_first_host =
      !contains(given, "/") && std::ranges::any_of(std::array{"gpu", "nic", "cpu", "pcie"}, [&](std::string_view kind) {
        return given.starts_with(kind) && !topology.host_names().find(given);
      });
  std::string name = in_first_host ? topology.host_names().name(0) + "/" + given : given;
  if (topology.host_names().find(name))
    name += topology.first_host_devices(DeviceKind::gpu).empty() ? "/cpu0" : "/gpu0";
  const NamedPart part = PartNames{topology}.find(name, true, {"--route"});
  if (!part.is_device || part.links.empty())
    throw InputError{{"--route"}, fmt::format("'{}' is no device with a link; name one such as gpu0", given)};
  return topology.link(part.links.front()).from;
}

/// One way through a route that may be spread over many.
std::vector<LinkId> one_way(const Topology& topology, DeviceId from, std::vector<LinkShare> shares) {
  std::vector<LinkId> links;
  for (DeviceId at = from;; at = topology.link(links.back()).to) {
    const auto next = std::ranges::find(shares, at, [&](LinkShare share) { return topology.link(share.link).from; });
    if (next == shares.end()) return links;
    links.push_back(next->link);
    shares.erase(next);
  }
}

Path shortest_path(const Topology& topology, DeviceId from, DeviceId to) {
  const auto arrivals = topology.search(from, [&](LinkId id) {
    const Link& link = topology.link(id);
    const Device& through = topology.device(link.from);
    const bool is_stranger = through.host != no_host && through.host != topology.device(from).host &&
                             through.host != topology.device(to).host;
    return !link.is_dead() && !is_stranger && (link.from == from || through.kind != DeviceKind::gpu);
  });
  if (from != to && !arrivals.contains(to)) {
    throw InputError{{"--route"},
                     fmt::format("no live link leads from {} to {}; see the oddities, without --route",
                                 topology.device_name(from), topology.device_name(to))};
  }
  Path path;
  for (DeviceId at = to; at != from; at = topology.link(path.links.front()).from)
    path.links.insert(path.links.begin(), arrivals.at(at));
  path.type = path_type_of(topology, path.links);
  return path;
}

/// As NCCL would send under the scenario's settings.
Path path_between_gpus(const Scenario& scenario, DeviceId from, DeviceId to, std::string& remark) {
  const Topology& topology = scenario.topology;
  const Device& sender = topology.device(from);
  const Device& receiver = topology.device(to);
  Setting job{.path = "job"};
  for (const char* key : {"env", "nccl"}) {
    if (const Setting* kept = scenario.find(std::string{"job."} + key)) job.assign(key, *kept);
  }
  const bool is_local = sender.host == receiver.host;
  job.assign("hosts", text_setting(scenario.cluster.names.ranges(is_local ? std::vector{sender.host}
                                                                          : std::vector{sender.host, receiver.host}),
                                   {"--route"}));
  Warnings repeated;
  const Scenario pair = with_job(scenario, std::move(job), repeated);
  const JobModel model{pair};
  Route route;
  model.router().trace({sender.index}, {receiver.index + (is_local ? 0 : pair.job.ranks_per_node)}, NicChoice::own,
                       route);
  const bool is_remote = route.transport == Transport::network;
  if (is_remote) {
    remark = fmt::format("; GPU to NIC is {}, {} GPUDirect RDMA", path_type_names[route.type],
                         route.staged ? "without" : "with");
  }
  Path path{one_way(topology, from, route.links), is_remote ? PathType::net : route.type};
  if (path.links.empty() || topology.link(path.links.back()).to != to) {
    // A pool of uplinks stands in the route, in the place of its cables.
    path.links = shortest_path(topology, from, to).links;
  }
  const auto ends_in_memory = [&](LinkId id) {
    return topology.device(topology.link(id).to).kind == DeviceKind::memory;
  };
  if (std::ranges::any_of(path.links, ends_in_memory)) remark = "; without P2P, so through host memory";
  return path;
}

}  // namespace

void add_route(const Scenario& scenario, const std::string& from, const std::string& to, Document& document) {
  const Topology& topology = scenario.topology;
  const DeviceId first = device_named(topology, from);
  const DeviceId last = device_named(topology, to);
  const bool between_gpus =
      first != last && topology.device(first).kind == DeviceKind::gpu && topology.device(last).kind == DeviceKind::gpu;
  std::string remark;
  const Path path =
      between_gpus ? path_between_gpus(scenario, first, last, remark) : shortest_path(topology, first, last);
  Table table{.key = "route",
              .title = fmt::format("From {} to {}: {}, {}{}", topology.device_name(first), topology.device_name(last),
                                   path_type_names[path.type], meanings[path.type], remark),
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

}  // namespace ringside
