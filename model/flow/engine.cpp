#include "model/flow/engine.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/flow/simulation.hpp"

namespace ringside {
namespace {

/// A judgement: routing and storing a connection takes about as long as simulating this many transfers.
constexpr double events_per_connection = 4;
/// A judgement: enough to show the bottleneck and its runners-up.
constexpr std::size_t links_listed = 5;
/// Of links that are equally busy but for rounding, the first is named.
constexpr double busy_resolution = 1e-6;

/// When the slowest group is done, less the filling of pipelines that its next call would hide.
Seconds device_time(const CallPlan& call, const FlowSet& set, const SimulationResult& simulated) {
  Seconds slowest;
  for (std::size_t job = 0; job < call.call.model->groups().size(); ++job) {
    Seconds time = simulated.ends[job];
    for (std::size_t stage = 0; stage < call.stages.size(); ++stage)
      time = time - simulated.fills[set.jobs[job].first_stage + stage] * (1 - call.stages[stage].costs.exposed_fill);
    slowest = std::max(slowest, time);
  }
  return slowest;
}

std::vector<LinkActivity> link_activities(const CallStreams& streams, const SimulationResult& simulated, Seconds time) {
  const FlowSet& set = streams.set;
  // The other jobs' traffic only counts where it meets the first's.
  StreamId own_streams = 0;
  for (const FlowSet::Stage& stage : set.stages) own_streams = set.jobs[stage.job].repeats ? own_streams : stage.end;
  const Seconds span = set.jobs.back().repeats ? simulated.time : time;
  std::vector<std::pair<LinkActivity, ResourceId>> all;
  for (ResourceId id = 0; id < std::ssize(streams.links); ++id) {
    const std::optional<LinkId>& link = streams.links[id];
    if (!link || set.users[set.tightest_twin[id]].front() >= own_streams) continue;
    const Bytes carried = simulated.carried[id];
    all.push_back({{{*link, carried, set.capacities[id]}, carried / set.capacities[id] / span}, set.tightest_twin[id]});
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
    transfers_ += plan.transfers * (calls_.front().analytic.total() / plan.analytic.total());
  }
}

double FlowRun::events() const { return transfers_ + events_per_connection * connections_; }

FlowResult FlowRun::simulate(bool traced, const std::function<void(std::int64_t)>& on_progress) const {
  CallStreams streams = make_streams(calls_, traced);
  FlowResult result{.labels = std::move(streams.labels)};
  SimulationOptions options{.resolution = std::ranges::min(calls_, {}, &CallPlan::resolution).resolution,
                            .on_progress = on_progress};
  if (traced) {
    options.on_message = [&](StreamId id, Seconds start, Seconds end) {
      result.trace.push_back({id, start, end, streams.set.kind(id).stream.message});
    };
  }
  const SimulationResult simulated = ringside::simulate(streams.set, options);
  const CallPlan& own = calls_.front();
  const Seconds time = device_time(own, streams.set, simulated);
  result.transfers = simulated.messages;
  result.links = link_activities(streams, simulated, time);
  result.timing = split_up(own.analytic, time, result.links);
  add_host_work(result.timing, *own.call.schedule, own.call.size, own.call.model->conditions(), parameters_);
  return result;
}

}  // namespace ringside
