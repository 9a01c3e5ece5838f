// The command `topology`.

#include <fmt/core.h>

#include <algorithm>

#include "api/commands.hpp"
#include "config/scenario.hpp"
#include "topology/part_names.hpp"
#include "topology/survey/bisection.hpp"

namespace ringside {
namespace {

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
RouteBetween route_between_gpus(const Scenario& scenario, DeviceId from, DeviceId to) {
  const Topology& topology = scenario.topology();
  const Device& sender = topology.device(from);
  const Device& receiver = topology.device(to);
  const bool is_local = sender.host == receiver.host;
  const Origin origin{{"--route"}, "job.hosts"};
  std::vector<std::string> hosts{topology.host_names().name(sender.host)};
  if (!is_local) hosts.push_back(topology.host_names().name(receiver.host));
  const JobDescription job{
      .origin = origin, .hosts = Given{hosts, origin}, .nccl = scenario.asked.job.nccl, .env = scenario.asked.job.env};
  Warnings repeated;
  const JobModel model{with_job(scenario, job, repeated)};
  Route route;
  model.router().trace({sender.index}, {receiver.index + (is_local ? 0 : model.scenario().job.ranks_per_node)},
                       NicChoice::own, route);
  const bool is_remote = route.transport == Transport::network;
  Path path{one_way(topology, from, route.links), is_remote ? PathType::net : route.type};
  if (path.links.empty() || topology.link(path.links.back()).to != to) {
    // A pool of uplinks stands in the route, in the place of its cables.
    path.links = shortest_path(topology, from, to).links;
  }
  const auto ends_in_memory = [&](LinkId id) {
    return topology.device(topology.link(id).to).kind == DeviceKind::memory;
  };
  return {from,          to,
          path,          is_remote ? std::optional{route.type} : std::nullopt,
          !route.staged, std::ranges::any_of(path.links, ends_in_memory)};
}

}  // namespace

TopologyOutcome execute(const api::TopologyRequest& request, Context& context) {
  if (request.scenario.empty())
    throw InputError{{}, "name a scenario, such as scenarios/fat_tree.toml; 'predict-cli init' writes one"};
  const Scenario scenario = read_scenario(load_settings(request), context.warnings);
  const Topology& topology = scenario.topology();
  if (!request.route) {
    return {scenario.asked.cluster, std::nullopt, host_bisection(topology), network_bisection(topology),
            find_oddities(scenario.cluster(), topology)};
  }
  const DeviceId from = device_named(topology, request.route->first);
  const DeviceId to = device_named(topology, request.route->second);
  const bool between_gpus =
      from != to && topology.device(from).kind == DeviceKind::gpu && topology.device(to).kind == DeviceKind::gpu;
  return {scenario.asked.cluster, between_gpus ? route_between_gpus(scenario, from, to)
                                               : RouteBetween{from, to, shortest_path(topology, from, to)}};
}

}  // namespace ringside
