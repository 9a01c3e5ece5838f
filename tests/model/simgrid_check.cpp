// Times one random set of contending flows with the flow engine and with SimGrid, and fails if any flow's end differs
// by 2% or more. It is a program of its own because SimGrid runs once in a process. Usage: simgrid-check SEED

#include <fmt/core.h>

#include <random>
#include <simgrid/s4u.hpp>

#include "model/flow/simulation.hpp"
#include "tests/support/case.hpp"
#include "tests/support/fabrics.hpp"

namespace ringside {
namespace {

namespace s4u = simgrid::s4u;

constexpr int nodes = 24;
constexpr int ranks = nodes * 4;
constexpr double tolerance = 0.02;

/// Messages that go one after another over one route.
struct Errand {
  std::vector<LinkShare> route;
  Seconds start;
  Bytes size;
  int messages = 1;
};

std::vector<Errand> random_errands(const Router& router, int seed) {
  std::mt19937 random(seed);
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  std::vector<Errand> errands;
  for (int index = 0; index < 400; ++index) {
    // Every fourth goes to rank 0's host.
    const Rank from = 4 + below(ranks - 4);
    const Rank to = index % 4 == 0 ? below(4) : (from + 1 + below(ranks - 1)) % ranks;
    Route route;
    router.trace({from}, {to}, NicChoice::rail_by_relay, route, {1, random()});
    errands.push_back({route.links, microseconds(below(20'000)), mebibytes(16 + below(240)), 1 + below(3)});
  }
  return errands;
}

Bandwidth rate_of(const Link& link) { return link.line_rate * link.health; }

std::vector<Seconds> our_ends(const Topology& topology, const std::vector<Errand>& errands) {
  FlowGraph graph;
  for (LinkId id = 0; id < topology.link_count(); ++id) graph.add_resource(rate_of(topology.link(id)));
  for (const Errand& errand : errands) {
    graph.begin_job(0);
    graph.begin_stage(errand.start);
    graph.add_stream({errand.size, errand.messages}, {graph.add_leg(errand.route)});
  }
  // As the engine would choose it, from the shortest message on a NIC.
  const Seconds resolution = mebibytes(16) / gigabytes_per_second(50) * default_parameters()[catalog().flow.resolution];
  std::vector<Seconds> ends;
  for (const SimulationResult::Job& job : simulate(FlowSet{std::move(graph)}, {.resolution = resolution}).jobs)
    ends.push_back(job.end);
  return ends;
}

std::vector<Seconds> simgrids_ends(const Topology& topology, const std::vector<Errand>& errands) {
  const s4u::Engine engine{"check"};
  for (const char* setting : {"network/model:CM02", "network/TCP-gamma:0", "network/crosstraffic:0"})
    s4u::Engine::set_config(setting);
  s4u::NetZone* zone = s4u::create_full_zone("cluster");
  std::vector<s4u::Link*> links;
  links.reserve(topology.link_count());
  for (LinkId id = 0; id < topology.link_count(); ++id)
    links.push_back(zone->create_link(std::to_string(id), rate_of(topology.link(id)).value())->seal());
  std::vector<std::pair<s4u::Host*, s4u::Host*>> pairs;
  for (const Errand& errand : errands) {
    const auto end = [&](const char* role) {
      return zone->create_host(fmt::format("{}{}", role, pairs.size()), 1e9)->seal();
    };
    const auto [from, to] = std::pair{end("from"), end("to")};
    std::vector<s4u::LinkInRoute> route;
    route.reserve(errand.route.size());
    for (const LinkShare& share : errand.route) route.emplace_back(links[share.link]);
    zone->add_route(from->get_netpoint(), to->get_netpoint(), nullptr, nullptr, route, false);
    pairs.emplace_back(from, to);
  }
  zone->seal();
  std::vector<Seconds> ends(errands.size());
  for (std::size_t index = 0; index < errands.size(); ++index) {
    s4u::Actor::create("sender", pairs[index].first, [&, index] {
      s4u::this_actor::sleep_for(errands[index].start.value());
      for (int message = 0; message < errands[index].messages; ++message)
        s4u::Comm::sendto(pairs[index].first, pairs[index].second, whole_bytes(errands[index].size));
      ends[index] = Seconds{s4u::Engine::get_clock()};
    });
  }
  engine.run();
  return ends;
}

bool agrees(int seed) {
  const SampleFabric& fabric = sample_fabrics.at(seed % sample_fabrics.size());
  const Case cluster{hosts(nodes, "H100", 4) + nics(4, 400) + fabric.keys +
                     fault(fabric.spare_link, "efficiency = 0.3")};
  const std::vector<Errand> errands = random_errands(cluster.model.router(), seed);
  const std::vector<Seconds> ours = our_ends(cluster.scenario.topology(), errands);
  const std::vector<Seconds> theirs = simgrids_ends(cluster.scenario.topology(), errands);
  double worst = 0;
  for (std::size_t index = 0; index < errands.size(); ++index) {
    const Seconds start = errands[index].start;
    worst = std::max(worst, std::abs((ours[index] - start) / (theirs[index] - start) - 1));
  }
  fmt::print("{} flows; the largest difference in a flow's time is {:.3f}%\n", errands.size(), 100 * worst);
  return worst < tolerance;
}

}  // namespace
}  // namespace ringside

int main(int count, char** words) try {
  return count == 2 && ringside::agrees(std::stoi(words[1])) ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
