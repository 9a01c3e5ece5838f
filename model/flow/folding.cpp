#include "model/flow/folding.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include "core/hashing.hpp"
#include "core/interruption.hpp"

namespace ringside {
namespace {

/// Folding is given up once the classes are more than this share of the resources. A judgement that affects only speed.
constexpr double most_classes_per_resource = 0.5;

/// Equal for things that have not been told apart.
using Colour = std::uint64_t;

Colour with_number(Colour colour, double number) { return mixed(colour, std::bit_cast<std::uint64_t>(number)); }

/// Numbers colours in the order in which they first appear.
class ColourClasses {
 public:
  struct Class {
    std::uint32_t first = 0;  ///< its first member
    int members = 0;
  };

  explicit ColourClasses(std::span<const Colour> colours = {}) {
    for (const Colour colour : colours)
      of_member_.push_back(add(colour, static_cast<std::uint32_t>(of_member_.size())));
  }

  int add(Colour colour, std::uint32_t member) {
    if (classes_.empty() || colour != latest_.first) {
      const auto [entry, is_new] = numbers_.try_emplace(colour, static_cast<int>(classes_.size()));
      if (is_new) classes_.push_back({member});
      latest_ = *entry;
    }
    ++classes_[latest_.second].members;
    return latest_.second;
  }

  [[nodiscard]] const std::vector<Class>& classes() const { return classes_; }
  [[nodiscard]] int number_of(Colour colour) const { return numbers_.at(colour); }
  /// For the colours that it was made of.
  [[nodiscard]] const std::vector<int>& of_member() const { return of_member_; }

 private:
  std::unordered_map<Colour, int> numbers_;
  std::pair<Colour, int> latest_;
  std::vector<Class> classes_;
  std::vector<int> of_member_;
};

/// Colour refinement: each pass gives everything a new colour, made of its old one and those of its neighbours. When a
/// pass tells nothing more apart, the colours are the classes.
class Colouring {
 public:
  explicit Colouring(const FlowGraph& graph)
      : graph_{graph}, inputs_{graph.inputs()}, dependent_(graph.first_independent) {
    for (const Bandwidth capacity : graph.capacities) resources_.push_back(with_number(0, capacity.value()));
    for (const FlowGraph::Job& job : graph.jobs) jobs_.push_back(with_number(0, job.call));
    for (const FlowGraph::Stage& stage : graph.stages)
      jobs_[stage.job] = with_number(jobs_[stage.job], stage.startup.value());
  }

  [[nodiscard]] bool settle(int most_passes) {
    std::size_t before = 0;
    for (int pass = 0; pass < most_passes; ++pass) {
      stop_if_asked();
      refine();
      const std::size_t resources = ColourClasses{resources_}.classes().size();
      if (static_cast<double>(resources) > most_classes_per_resource * static_cast<double>(resources_.size()))
        return false;
      const std::size_t all =
          resources + ColourClasses{jobs_}.classes().size() + ColourClasses{dependent_}.classes().size();
      if (std::exchange(before, all) == all) return true;
    }
    return false;
  }

  [[nodiscard]] Folding folded() const {
    const ColourClasses resources{resources_};
    const ColourClasses jobs{jobs_};
    Folding folding{.resources = resources.of_member(), .jobs = jobs.of_member()};
    for (const ColourClasses::Class& each : resources.classes())
      folding.graph.add_resource(graph_.capacities[each.first]);
    for (const auto& [first, members] : jobs.classes()) {
      const FlowGraph::Job& job = graph_.jobs[first];
      folding.graph.begin_job(job.call);
      for (int stage = job.first_stage; stage < job.end_stage; ++stage)
        fold_stage(graph_.stages[stage], members, resources, folding.graph);
    }
    return folding;
  }

 private:
  void colour_legs_and_kinds() {
    legs_.assign(graph_.legs.rows(), 0);
    for (LegId leg = 0; leg < legs_.size(); ++leg) {
      for (const std::uint32_t use : graph_.legs[leg])
        legs_[leg] += with_number(resources_[graph_.uses[use].resource], graph_.uses[use].weight);
    }
    kinds_.clear();
    for (const auto& [stream, stage] : graph_.kinds) {
      const int job = graph_.stages[stage].job;
      Colour colour = with_number(with_number(jobs_[job], stream.message.value()), stream.latency.value());
      for (const int number : {stage - graph_.jobs[job].first_stage, stream.messages, stream.lag})
        colour = mixed(colour, number);
      kinds_.push_back(colour);
    }
  }

  /// Without its inputs.
  [[nodiscard]] Colour own_colour(StreamId id) const {
    const auto& [kind, legs] = graph_.streams[id];
    return mixed(kinds_[kind], legs_[legs[0]] + legs_[legs[1]] + legs_[legs[2]]);
  }

  [[nodiscard]] Colour colour_of(StreamId id) const { return id < dependent_.size() ? dependent_[id] : own_colour(id); }

  void colour_dependent_streams() {
    const std::vector<Colour> old = dependent_;
    for (StreamId id = 0; id < dependent_.size(); ++id) {
      // A pipeline is written in order, so one pass can follow it to its end. A ring has no first stream.
      const bool in_ring = graph_.kinds[graph_.streams[id].kind].stream.lag > 0;
      Colour waits_for = 0;
      for (const StreamId input : inputs_[id]) waits_for += mixed((in_ring ? old : dependent_)[input], 0);
      dependent_[id] = mixed(mixed(old[id], own_colour(id)), waits_for);
    }
  }

  void refine() {
    colour_legs_and_kinds();
    colour_dependent_streams();
    std::vector<Colour> by_leg(legs_.size());
    for (const FlowGraph::Stage& stage : graph_.stages) {
      Colour all = 0;
      for (StreamId id = stage.first; id < stage.end; ++id) {
        const Colour colour = colour_of(id);
        for (const LegId leg : graph_.streams[id].legs) by_leg[leg] += colour;
        all += colour;
      }
      jobs_[stage.job] = mixed(jobs_[stage.job], all);
    }
    const std::vector<Colour> traffic = graph_.traffic_hashes(by_leg);
    for (std::size_t id = 0; id < traffic.size(); ++id) resources_[id] = mixed(resources_[id], traffic[id]);
  }

  void fold_stage(const FlowGraph::Stage& stage, int jobs, const ColourClasses& resources, FlowGraph& folded) const {
    ColourClasses streams;
    for (StreamId id = stage.first; id < stage.end; ++id) streams.add(colour_of(id), id);
    folded.begin_stage(stage.startup);
    const auto base = static_cast<StreamId>(folded.streams.size());
    std::vector<LinkShare> route;
    for (const auto& [first, members] : streams.classes()) {
      Stream stream = graph_.kinds[graph_.streams[first].kind].stream;
      stream.copies = members * jobs;
      // The copies load all resources of a class equally.
      route.clear();
      for (const LegId leg : graph_.streams[first].legs) {
        for (const std::uint32_t use : graph_.legs[leg]) {
          const int resource = resources.of_member()[graph_.uses[use].resource];
          route.push_back({resource, graph_.uses[use].weight * stream.copies / resources.classes()[resource].members});
        }
      }
      const StreamId id = folded.add_stream(stream, {folded.add_leg(route)});
      for (const StreamId input : inputs_[first]) folded.add_dependency(id, base + streams.number_of(colour_of(input)));
    }
  }

  const FlowGraph& graph_;
  JaggedArray inputs_;
  std::vector<Colour> resources_;
  std::vector<Colour> jobs_;
  std::vector<Colour> dependent_;  ///< the streams before the first independent one; the others' colours are not stored
  std::vector<Colour> legs_;
  std::vector<Colour> kinds_;
};

}  // namespace

std::optional<Folding> fold(const FlowGraph& graph, int most_passes) {
  Colouring colouring{graph};
  return colouring.settle(most_passes) ? std::optional{colouring.folded()} : std::nullopt;
}

}  // namespace ringside
