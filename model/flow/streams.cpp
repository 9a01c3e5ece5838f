#include "model/flow/streams.hpp"

#include <map>

namespace ringside {
namespace {

constexpr ResourceId no_resource = -1;
/// Streams with more inputs than this, as those out of a switch have, wait through one shared junction, which needs n +
/// m dependencies in place of n x m. The number is a judgement.
constexpr std::size_t most_direct_inputs = 8;

bool overlap(const Blocks& a, const Blocks& b, int shares) {
  if (a.count > b.count) return overlap(b, a, shares);
  if (a.stride == 1 && b.stride == 1)
    return (a.first - b.first + shares) % shares < b.count || (b.first - a.first + shares) % shares < a.count;
  for (int index = 0; index < a.count; ++index) {
    const int offset = (a.first + a.offset(index) - b.first + shares) % shares;
    if (offset % b.stride < b.run && offset / b.stride * b.run + offset % b.stride < b.count) return true;
  }
  return false;
}

/// The resources of all calls, each made when a route first crosses its link.
class Resources {
 public:
  explicit Resources(const Topology& topology) : topology_{topology}, of_link_(topology.links().size()) {}

  /// Replaces a route's links by resources. A resource's capacity includes the efficiency of its first user; a user
  /// with another efficiency gets a weight that makes up the difference.
  void translate(std::vector<LinkShare>& route, const PerLinkClass<double>& efficiency) {
    for (LinkShare& share : route) {
      Entry& entry = of_link_[share.link];
      if (entry.resource == no_resource) {
        const Link& link = topology_.link(share.link);
        const double usable = efficiency[link.link_class];
        entry = {builder.add_resource(link.line_rate * link.health * usable), link.link_class, usable};
        links.emplace_back(share.link);
      }
      const double own = efficiency[entry.link_class];
      share = {entry.resource, own == entry.efficiency ? share.weight : share.weight * entry.efficiency / own};
    }
  }

  ResourceId add_pace() {
    links.emplace_back();
    return builder.add_resource({});
  }

  FlowSet::Builder builder;
  std::vector<std::optional<LinkId>> links;

 private:
  struct Entry {
    ResourceId resource = no_resource;
    LinkClass link_class = LinkClass::pcie;
    double efficiency = 1;
  };

  const Topology& topology_;
  std::vector<Entry> of_link_;
};

/// Adds one stage of one group.
class StageWriter {
 public:
  StageWriter(Resources& resources, const CallPlan& call, const CallPlan::StagePlan& plan, const Schedule& schedule,
              const Router& router, const std::function<void(const Transfer&)>& label)
      : resources_{resources},
        builder_{resources.builder},
        plan_{plan},
        schedule_{schedule},
        router_{router},
        label_{label},
        block_{call.call.size * schedule.block()},
        spread_{spread_of(call.call.model->scenario().nccl.transports.hashing, call.call.trial,
                          call.call.schedule->algorithm, call.channels, schedule.stripes)},
        by_gpu_{paces_for(plan.costs.pace)},
        by_proxy_{paces_for(plan.costs.network_pace)} {}

  void write(std::span<const Phase> phases) {
    builder_.begin_stage(plan_.costs.startup);
    if (!phases.front().patterns.empty() && phases.front().patterns.front()->rounds() > 1) {
      write_rings(phases);
    } else {
      for (const Phase& phase : phases) write_phase(phase);
    }
    set_rates(by_gpu_);
    set_rates(by_proxy_);
  }

 private:
  struct Sender {
    ResourceId pace = no_resource;
    Bytes sent;
  };

  struct Arrival {
    StreamId stream = 0;
    Blocks blocks;
    std::pair<int, int> when;  ///< phase and step
  };

  /// Like senders all have one rate, at which the busiest of them takes `time`.
  struct Paces {
    Seconds time;
    std::vector<Sender> senders;  ///< [rank][stripe]; empty where there is no limit
  };

  [[nodiscard]] Paces paces_for(Seconds time) const {
    return {time,
            std::vector<Sender>(time > Seconds{} ? static_cast<std::size_t>(schedule_.ranks) * schedule_.stripes : 0)};
  }

  void pace_sender(const Transfer& transfer, const Stream& stream, Paces& paces) {
    if (!transfer.from.is_rank() || paces.senders.empty()) return;
    Sender& sender = paces.senders[transfer.from.index * schedule_.stripes + transfer.blocks.stripe];
    if (sender.pace == no_resource) sender.pace = resources_.add_pace();
    sender.sent += stream.message * stream.messages;
    route_.links.push_back({sender.pace});
  }

  void set_rates(const Paces& paces) {
    Bytes most;
    for (const Sender& sender : paces.senders) most = std::max(most, sender.sent);
    for (const Sender& sender : paces.senders) {
      if (sender.pace != no_resource) builder_.set_capacity(sender.pace, most / paces.time);
    }
  }

  StreamId add(const Transfer& transfer, Stream stream) {
    router_.trace(transfer.from, transfer.to, transfer.nic, route_, spread_.of_stripe(transfer.blocks.stripe));
    stream.latency = route_.delay + (transfer.to.is_rank() ? plan_.costs.hop[route_.transport] : Seconds{});
    resources_.translate(route_.links, plan_.costs.efficiency);
    pace_sender(transfer, stream, by_gpu_);
    if (route_.transport == Transport::network) pace_sender(transfer, stream, by_proxy_);
    if (label_) label_(transfer);
    return builder_.add_stream(stream, route_.links);
  }

  /// A stage's later phases use the same rings as its first, so they only add rounds.
  void write_rings(std::span<const Phase> phases) {
    int rounds = 0;
    for (const Phase& phase : phases) rounds += phase.patterns.front()->rounds();
    std::vector<StreamId> into(schedule_.ranks);
    std::vector<StreamId> out_of(schedule_.ranks);
    for (const auto& ring : phases.front().patterns) {
      ring->first_round([&](const Transfer& transfer) {
        const StreamId id =
            add(transfer, {block_ * transfer.blocks.count / plan_.pieces, rounds * plan_.pieces, plan_.pieces});
        into[transfer.to.index] = out_of[transfer.from.index] = id;
      });
      for (Rank rank = 0; rank < schedule_.ranks; ++rank) builder_.add_dependency(out_of[rank], into[rank]);
    }
  }

  void write_phase(const Phase& phase) {
    for (const auto& pattern : phase.patterns) {
      pattern->transfers([&](const Transfer& transfer) {
        const Stream stream{block_ * transfer.blocks.count / plan_.pieces, plan_.pieces};
        if (!plan_.chained) {
          add(transfer, stream);
          return;
        }
        const std::vector<StreamId> inputs = inputs_of(transfer);
        const StreamId id = add(transfer, stream);
        for (const StreamId input : inputs) builder_.add_dependency(id, input);
        arrivals_[{transfer.to, transfer.blocks.stripe}].push_back({id, transfer.blocks, {phase_, transfer.step}});
      });
    }
    // A switch keeps nothing from one pass to the next.
    std::erase_if(arrivals_, [](const auto& entry) { return !entry.first.first.is_rank(); });
    ++phase_;
  }

  /// The earlier transfers that brought its sender any of the blocks that a transfer carries.
  std::vector<StreamId> inputs_of(const Transfer& transfer) {
    std::vector<StreamId> inputs;
    for (const Arrival& arrival : arrivals_[{transfer.from, transfer.blocks.stripe}]) {
      if (arrival.when < std::pair{phase_, transfer.step} && overlap(arrival.blocks, transfer.blocks, schedule_.shares))
        inputs.push_back(arrival.stream);
    }
    if (inputs.size() <= most_direct_inputs) return inputs;
    if (inputs != junction_inputs_) {
      if (label_) label_(transfer);
      junction_ = builder_.add_stream({.messages = plan_.pieces}, {});
      for (const StreamId input : inputs) builder_.add_dependency(junction_, input);
      junction_inputs_ = inputs;
    }
    return {junction_};
  }

  Resources& resources_;
  FlowSet::Builder& builder_;
  const CallPlan::StagePlan& plan_;
  const Schedule& schedule_;
  const Router& router_;
  const std::function<void(const Transfer&)>& label_;
  Bytes block_;
  PathSpread spread_;
  Paces by_gpu_;
  Paces by_proxy_;
  std::map<std::pair<Endpoint, int>, std::vector<Arrival>> arrivals_;
  int phase_ = 0;
  std::vector<StreamId> junction_inputs_;
  StreamId junction_ = 0;
  Route route_;
};

}  // namespace

CallStreams make_streams(std::span<const CallPlan> calls, bool with_labels) {
  Resources resources{calls.front().call.model->scenario().topology()};
  double connections = 0;
  for (const CallPlan& call : calls) connections += call.connections;
  resources.builder.reserve(static_cast<std::size_t>(connections));

  std::vector<StreamLabel> labels;
  StreamLabel owner;
  std::function<void(const Transfer&)> label;
  if (with_labels) {
    label = [&](const Transfer& transfer) {
      labels.push_back({owner.call, owner.group, transfer.from, transfer.to, transfer.blocks.stripe});
    };
  }
  for (const CallPlan& call : calls) {
    GroupSchedules schedules{call.call.schedule->algorithm, call.call.schedule->collective, call.channels,
                             call.call.schedule->routing};
    for (const Group& group : call.call.model->groups()) {
      resources.builder.begin_job(owner.call > 0);
      const Schedule& schedule = schedules.of(group);
      const auto stages = schedule.stages();
      for (std::size_t index = 0; index < stages.size(); ++index)
        StageWriter{resources, call, call.stages.at(index), schedule, group.router, label}.write(stages[index]);
      ++owner.group;
    }
    owner = {owner.call + 1};
  }
  return {std::move(resources.builder).finish(), std::move(resources.links), std::move(labels)};
}

}  // namespace ringside
