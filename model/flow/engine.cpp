#include "model/flow/engine.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/flow/simulation.hpp"

namespace ringside {
namespace {

/// A judgement: enough to show the bottleneck and its runners-up.
constexpr std::size_t links_listed = 5;
/// Of links that are equally busy but for rounding, the first is named.
constexpr double busy_resolution = 1e-6;

/// When the slowest group is done, less the filling of pipelines that its next call would hide.
Seconds device_time(const CallPlan& call, const SimulationResult& simulated) {
  Seconds slowest;
  for (const SimulationResult::Job& job : std::span{simulated.jobs}.first(call.call.model->groups().size())) {
    Seconds time = job.end;
    for (std::size_t stage = 0; stage < call.stages.size(); ++stage)
      time = time - job.fills[stage] * (1 - call.stages[stage].costs.exposed_fill);
    slowest = std::max(slowest, time);
  }
  return slowest;
}

/// What is kept of the graph, to name the busiest links afterwards.
struct GraphLinks {
  std::vector<std::optional<LinkId>> links;
  std::vector<Bandwidth> capacities;
  std::vector<ResourceId> twins;
};

std::vector<LinkActivity> link_activities(const GraphLinks& graph, const SimulationResult& simulated, Seconds span) {
  std::vector<std::pair<LinkActivity, ResourceId>> all;
  for (ResourceId id = 0; id < std::ssize(graph.links); ++id) {
    const std::optional<LinkId>& link = graph.links[id];
    if (!link) continue;
    const Bytes carried = simulated.carried[id];
    all.push_back({{{*link, carried, graph.capacities[id]}, carried / graph.capacities[id] / span}, graph.twins[id]});
  }
  std::ranges::sort(all, {}, [](const auto& entry) {
    return std::pair{-std::round(std::log(entry.first.busy) / busy_resolution), entry.first.link.link};
  });
  std::vector<LinkActivity> listed;
  std::set<ResourceId> seen;
  for (const auto& [activity, twin] : all) {
    if (listed.size() < links_listed && seen.insert(twin).second) listed.push_back(activity);
  }
  return listed;
}

/// The simulation gives the total. Latency and reduction keep their analytic times as far as the busiest link leaves
/// room for them, and the rest counts as transfer.
Timing split_up(Timing timing, Seconds total, const std::vector<LinkActivity>& links) {
  const double busy = links.empty() ? 0 : std::min(1.0, links.front().busy);
  timing.launch = {};
  timing.latency = std::min(timing.latency, total * (1 - busy));
  timing.reduction = std::min(timing.reduction, total - timing.latency);
  const Seconds expected = timing.transfer;
  timing.transfer = total - timing.latency - timing.reduction;
  if (!links.empty()) timing.busiest = links.front().link;
  if (total * busy > expected) timing.limit = Bottleneck::link;
  timing.bottleneck = timing.latency > total / 2 ? Bottleneck::latency : timing.limit;
  return timing;
}

}  // namespace

FlowRun::FlowRun(const JobCall& call, const Background& background, const Parameters& parameters)
    : parameters_{parameters}, calls_{{call, parameters}} {
  for (const JobCall& other : background.calls()) calls_.emplace_back(other, parameters);
  for (const CallPlan& plan : calls_) {
    connections_ += plan.connections;
    const double runs = calls_.front().analytic.total() / plan.analytic.total();
    transfers_ += plan.transfers * runs;
    events_ += plan.events(runs);
  }
}

FlowResult FlowRun::simulate(bool traced, const std::function<void(std::int64_t)>& on_progress) const {
  CallStreams streams = make_streams(calls_, 1, traced);
  const GraphLinks links{std::move(streams.links), streams.graph.capacities, streams.graph.tightest_twins()};
  // A trace shows each stream by itself.
  const FlowSet set{std::move(streams.graph), traced ? 0 : folding_passes(calls_, transfers_)};
  FlowResult result{.labels = std::move(streams.labels)};
  SimulationOptions options{.resolution = std::ranges::min(calls_, {}, &CallPlan::resolution).resolution,
                            .on_progress = on_progress};
  if (traced) {
    options.on_message = [&](StreamId id, Seconds start, Seconds end) {
      result.trace.push_back({id, start, end, set.kind(id).stream.message});
    };
  }
  const SimulationResult simulated = ringside::simulate(set, options);
  const CallPlan& own = calls_.front();
  const Seconds time = device_time(own, simulated);
  result.transfers = simulated.messages;
  result.links = link_activities(links, simulated, calls_.size() > 1 ? simulated.time : time);
  result.timing = split_up(own.analytic, time, result.links);
  add_host_work(result.timing, *own.call.schedule, own.call.size, own.call.model->conditions(), parameters_);
  return result;
}

}  // namespace ringside
