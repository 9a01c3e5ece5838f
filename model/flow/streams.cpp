#include "model/flow/streams.hpp"

#include <map>

#include "model/flow/hops.hpp"

namespace ringside {
namespace {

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

/// Adds one stage of one group.
class StageWriter {
 public:
  StageWriter(LinkResources& resources, const CallPlan& call, std::size_t stage, const Schedule& schedule,
              const Router& router, const std::function<void(const Transfer&)>& label)
      : graph_{resources.graph},
        plan_{call.stages.at(stage)},
        schedule_{schedule},
        label_{label},
        scale_{call.size / call.call.size},
        block_{call.size * schedule.block()},
        hops_{resources,
              router,
              call.call.schedule->stages[stage],
              plan_.costs,
              schedule.stripes,
              spread_of(call.call.model->scenario().nccl.transports.hashing, call.call.trial,
                        call.call.schedule->algorithm, call.channels, schedule.stripes)} {}

  void write(std::span<const Phase> phases) {
    graph_.begin_stage(plan_.costs.startup);
    if (!phases.front().patterns.empty() && phases.front().patterns.front()->rounds() > 1) {
      write_rings(phases);
    } else {
      for (const Phase& phase : phases) write_phase(phase);
    }
    hops_.set_paces();
  }

 private:
  struct Arrival {
    StreamId stream = 0;
    Blocks blocks;
    std::pair<int, int> when;  ///< phase and step
  };

  StreamId add(const Transfer& transfer, Stream stream) {
    const HopWriter::Hop hop = hops_.add(transfer, stream.message * stream.messages);
    stream.latency = hop.delay * scale_ + (transfer.to.is_rank() ? plan_.costs.hop[hop.transport] : Seconds{});
    if (label_) label_(transfer);
    return graph_.add_stream(stream, hop.legs);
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
      for (Rank rank = 0; rank < schedule_.ranks; ++rank) graph_.add_dependency(out_of[rank], into[rank]);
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
        for (const StreamId input : inputs) graph_.add_dependency(id, input);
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
      junction_ = graph_.add_stream({.messages = plan_.pieces}, {});
      for (const StreamId input : inputs) graph_.add_dependency(junction_, input);
      junction_inputs_ = inputs;
    }
    return {junction_};
  }

  FlowGraph& graph_;
  const CallPlan::StagePlan& plan_;
  const Schedule& schedule_;
  const std::function<void(const Transfer&)>& label_;
  double scale_;
  Bytes block_;
  HopWriter hops_;
  std::map<std::pair<Endpoint, int>, std::vector<Arrival>> arrivals_;
  int phase_ = 0;
  std::vector<StreamId> junction_inputs_;
  StreamId junction_ = 0;
};

}  // namespace

CallStreams make_streams(std::span<const CallPlan> calls, int own_calls, bool with_labels) {
  LinkResources resources{calls.front().call.model->scenario().topology()};
  double connections = 0;
  for (const CallPlan& call : calls) connections += call.connections;
  resources.graph.streams.reserve(static_cast<std::size_t>(connections));

  std::size_t own_resources = 0;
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
      resources.graph.begin_job(owner.call < own_calls ? owner.call : FlowGraph::background);
      const Schedule& schedule = schedules.of(group);
      const auto stages = schedule.stages();
      for (std::size_t index = 0; index < stages.size(); ++index)
        StageWriter{resources, call, index, schedule, group.router, label}.write(stages[index]);
      ++owner.group;
    }
    if (owner.call < own_calls) own_resources = resources.links.size();
    owner = {owner.call + 1};
  }
  resources.links.resize(own_resources);
  return {std::move(resources.graph), std::move(resources.links), std::move(labels)};
}

}  // namespace ringside
