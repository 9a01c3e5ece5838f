#include "capacity/training_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "capacity/compute_time.hpp"
#include "capacity/expert_calls.hpp"
#include "model/parameters/catalog.hpp"

namespace ringside {
namespace {

/// Adam reads and writes its state, reads the gradient and writes the weight.
constexpr Bytes update_traffic{28};
/// Frameworks let the embedding and the loss each take the place of a layer.
constexpr int end_layers = 2;

/// Ranks that hold the same parameters: along several axes of the layout, the nearest first.
using Axes = std::vector<RankGroup>;

int ranks_of(const Axes& axes) {
  return std::accumulate(axes.begin(), axes.end(), 1, [](int ranks, RankGroup axis) { return ranks * axis.size; });
}

/// Drops axes of one rank, and merges neighbouring axes whose ranks together are evenly spaced.
Axes joined(Axes axes) {
  std::ranges::sort(axes, {}, &RankGroup::stride);
  Axes fewer;
  for (const RankGroup axis : axes) {
    if (axis.size == 1) continue;
    if (!fewer.empty() && fewer.back().size * fewer.back().stride == axis.stride) {
      fewer.back().size *= axis.size;
    } else {
      fewer.push_back(axis);
    }
  }
  return fewer;
}

/// Splits the axes into a group of up to `near_ranks` neighbours (HSDP's shard), and the axes across such groups.
std::pair<Axes, Axes> split_axes(const Axes& axes, int near_ranks) {
  Axes near;
  Axes far;
  for (const auto [size, stride] : axes) {
    const int taken = std::gcd(size, near_ranks);
    near_ranks /= taken;
    near.push_back({taken, stride});
    far.push_back({size / taken, stride * taken});
  }
  return {joined(near), joined(far)};
}

/// Megatron-LM splits experts as it splits the rest, but recipes for many small experts leave them whole.
int expert_tp_of(const Training& training, int replicas) {
  if (training.ep == 1) return training.tp;
  const bool keeps_whole = training.dispatcher != Dispatcher::nccl || training.model.ffn <= training.model.hidden ||
                           replicas % training.ep != 0;
  return training.expert_tp.value_or(keeps_whole ? 1 : training.tp);
}

void check_layout(const Training& training, int gpus, const GpuPreset& gpu, const Place& place) {
  const Transformer& model = training.model;
  if (gpu.peak == FlopRate{} || gpu.memory == Bytes{}) {
    throw InputError{place,
                     fmt::format(R"(the speed or the memory of GPU '{}' is not known; give tflops and memory in )"
                                 "its [gpus] table, or describe the step by its compute_time",
                                 gpu.name)};
  }
  if (peak_of(gpu, training.precision) == FlopRate{}) {
    throw Infeasible{place, fmt::format(R"({} has no {}; use precision = "bf16")", gpu.name,
                                        training.precision == Precision::fp8 ? "FP8" : "FP4")};
  }
  const double replica = static_cast<double>(training.tp) * training.pp * training.cp;
  require_multiple(gpus, "GPUs", replica, "tp x pp x cp", place);
  require_multiple(model.heads, "heads", training.tp, "tp", place);
  require_multiple(model.seq_len, "tokens of a sequence", training.cp, "cp", place);
  if (static_cast<double>(training.pp) * training.vp > model.layers + end_layers) {
    throw Infeasible{place, fmt::format("{} are too few for pp x vp = {} x {} stages; lower one of them",
                                        counted(model.layers, "layer"), training.pp, training.vp)};
  }
  if (training.ep > 1 && model.experts == 1)
    throw Infeasible{place, "ep needs a mixture of experts; give experts and top_k"};
  const double replicas = gpus / replica;
  require_multiple(model.experts, "experts", training.ep, "ep", place);
  const int expert_tp = expert_tp_of(training, static_cast<int>(replicas));
  if (expert_tp != 1 && expert_tp != training.tp)
    throw Infeasible{place, fmt::format("expert_tp is {}; give 1, or tp = {}", expert_tp, training.tp)};
  if (expert_tp == 1) {
    require_multiple(1.0 * gpus / training.pp, "GPUs of a stage", training.ep, "ep", place);
  } else {
    require_multiple(replicas, "data-parallel replicas", training.ep, "ep", place);
  }
  if (!training.batch.per_replica) {
    require_multiple(training.batch.sequences, "sequences of the global_batch", replicas, "the data-parallel replicas",
                     place);
  }
  if (training.dp_mode == DpMode::hsdp)
    require_multiple(replicas * training.cp, "data-parallel ranks", training.fsdp_shard, "fsdp_shard", place);
}

class StepPlanner {
 public:
  StepPlanner(const Training& training, int gpus, const Parameters& parameters)
      : training_{training}, model_{training.model}, parameters_{parameters}, plan_{.gpus = gpus} {
    plan_.replicas = gpus / (training.tp * training.pp * training.cp);
    const PerParallelism<int> degrees{{plan_.replicas, training.tp, training.pp, training.cp}};
    int stride = 1;
    for (const Parallelism axis : training.rank_order) {
      groups_[axis] = {degrees[axis], stride};
      stride *= degrees[axis];
    }
    const RankGroup data = groups_[Parallelism::dp];
    dense_axes_ = joined({groups_[Parallelism::cp], data});
    expert_tp_ = expert_tp_of(training, plan_.replicas);
    if (expert_tp_ > 1) {
      groups_[Parallelism::ep] = {training.ep, data.stride};
      expert_axes_ = joined({groups_[Parallelism::cp], {data.size / training.ep, data.stride * training.ep}});
    } else {
      // Whole experts have a grid of their own, over all GPUs of a stage.
      const auto [near, far] =
          split_axes(joined({groups_[Parallelism::tp], groups_[Parallelism::cp], data}), training.ep);
      groups_[Parallelism::ep] = {training.ep, near.empty() ? 1 : near.front().stride};
      expert_axes_ = far;
    }
    divide();
  }

  [[nodiscard]] StepPlan plan(const GpuPreset& gpu) && {
    add_compute(gpu);
    add_layer_calls();
    add_expert_calls(std::max(gpu.nvlink_domain, gpu.gpus_per_node));
    add_parameter_calls(work_split_.dense.parameters, dense_axes_);
    add_parameter_calls(work_split_.experts.parameters, expert_axes_);
    std::ranges::stable_sort(plan_.calls, {}, &StepCall::phase);

    plan_.memory =
        footprint_of(training_, work_split_, gpu.memory * parameters_[ids_.usable_memory], gpu.c2c_rate > Bandwidth{});
    const auto updated = [&](const Shard& shard) {
      return shard.parameters / (training_.dp_mode == DpMode::ddp ? 1 : shard.sharers);
    };
    plan_.update = update_traffic * (updated(work_split_.dense) + updated(work_split_.experts)) / gpu.memory_bandwidth;
    plan_.bubble = (training_.pp - 1) / (training_.vp * work_split_.micro_batches);
    plan_.interference = parameters_[ids_.interference];
    plan_.straggling = straggling(gpu.gpus_per_node);
    return std::move(plan_);
  }

 private:
  /// Beyond the wait within one node, which is part of the efficiency.
  [[nodiscard]] double straggling(int gpus_per_node) const {
    // The largest of n normal deviates grows as this root.
    const auto slowest_of = [](int gpus) { return std::sqrt(2 * std::log(gpus)); };
    // FSDP's gathers and FP8's scaling factors make all ranks meet in every micro-batch. Otherwise, delays average out.
    const bool in_lockstep = training_.dp_mode >= DpMode::fsdp || training_.precision >= Precision::fp8;
    return parameters_[ids_.straggling] * std::max(0.0, slowest_of(plan_.gpus) - slowest_of(gpus_per_node)) /
           (in_lockstep ? 1 : std::sqrt(work_split_.micro_batches));
  }

  [[nodiscard]] std::pair<Axes, Axes> sharding(const Axes& axes) const {
    return split_axes(axes, training_.dp_mode == DpMode::hsdp ? training_.fsdp_shard : ranks_of(axes));
  }

  void divide() {
    const double sequences = training_.batch.sequences / (training_.batch.per_replica ? 1.0 : plan_.replicas);
    plan_.tokens = sequences * plan_.replicas * model_.seq_len;
    const double micro_batches = std::ceil(sequences / training_.micro_batch);
    const double layers = std::ceil(static_cast<double>(model_.trained_layers()) / training_.pp);
    const double mlps = layers * model_.expert_parameters() / training_.ep;
    const double dense =
        layers * model_.common_parameters() + model_.embedding_parameters() * (training_.pp == 1 ? 2 : 1);
    const double apart = training_.ep > 1 ? mlps : 0;
    work_split_ = {plan_.replicas,
                   micro_batches,
                   sequences / micro_batches * model_.seq_len / training_.cp,
                   layers,
                   {(dense + mlps - apart) / training_.tp, ranks_of(sharding(dense_axes_).first)},
                   {apart / expert_tp_, ranks_of(sharding(expert_axes_).first)},
                   1.0 * expert_tp_};
  }

  /// How many layers' time the slowest stage takes, where the last also has the head and the layers are balanced.
  [[nodiscard]] double slowest_stage(double head) const {
    const int layers = model_.trained_layers();
    double least = layers + head;
    for (int last = 0; training_.pp > 1 && last <= work_split_.layers; ++last)
      least = std::min(least, std::max(last + head, std::ceil((layers - last) / (training_.pp - 1.0))));
    return least;
  }

  void add_compute(const GpuPreset& gpu) {
    const auto [layer, scores, head] = token_time(training_, work_split_, gpu, parameters_);
    const int layers = model_.trained_layers();
    score_share_ = scores / layer;
    plan_.imbalance = slowest_stage(head / layer) * training_.pp / (layers + head / layer) - 1;
    const double tokens = plan_.tokens.value_or(0) / plan_.gpus;
    const FlopRate peak = peak_of(gpu, training_.precision);
    const Seconds ideal = token_work(training_, true) * tokens / peak;
    plan_.compute = training_.efficiency ? ideal / *training_.efficiency : tokens * (layer * layers + head);
    plan_.efficiency = ideal / plan_.compute;
    plan_.at_peak = token_work(training_, false) * tokens / peak;
  }

  void add(StepCall call) {
    if (!training_.overlap) call.hideable = 0;
    if (call.group.size > 1 && call.size > Bytes{}) plan_.calls.push_back(std::move(call));
  }

  [[nodiscard]] double passes_through_layers() const {
    return work_split_.micro_batches * work_split_.layers * (training_.recompute == Recompute::full ? 3 : 2);
  }

  /// Of a micro-batch, between two blocks.
  [[nodiscard]] Bytes own_activations() const {
    return value_size * work_split_.tokens * model_.hidden / (training_.sequence_parallel ? training_.tp : 1);
  }

  /// A dispatch and a combine in each pass.
  void add_expert_calls(int nvlink_domain) {
    // Of training's dispatchers, only DeepEP sends tokens in FP8.
    const ExpertCalls experts{model_, training_.dispatcher,
                              training_.dispatcher == Dispatcher::deepep ? training_.precision : Precision::bf16,
                              groups_[Parallelism::ep], nvlink_domain};
    // It hides behind the opposite pass of another micro-batch, which a pipeline has at hand only if it is interleaved.
    const bool can_overlap = work_split_.micro_batches > 1 && (training_.pp == 1 || training_.vp > 1);
    const bool overlaps =
        can_overlap && training_.dispatch_overlap.value_or(!experts.fits_domain() && training_.vp > 1 &&
                                                           training_.dispatcher != Dispatcher::nccl);
    const double tokens = own_activations() / (value_size * model_.hidden);
    for (const Collective collective : {Collective::dispatch, Collective::combine}) {
      StepCall call = experts.call(collective, tokens, passes_through_layers() * model_.routed_share());
      call.hideable = overlaps ? parameters_[ids_.dispatch_overlap] : 0;
      if (call.collective == Collective::alltoall) call.count *= 2;
      if (call.collective != Collective::alltoall || collective == Collective::dispatch) add(std::move(call));
    }
  }

  void add_layer_calls() {
    using enum Collective;
    const auto add_for = [&](Parallelism kind, Collective collective, Bytes size, double count, double hideable) {
      add({kind, collective, groups_[kind], size, count, hideable, OverlapPhase::whole_step,
           kind == Parallelism::cp ? score_share_ : 1});
    };
    const double layers = work_split_.micro_batches * work_split_.layers;
    const double layer_passes = passes_through_layers();
    const Bytes activations = value_size * work_split_.tokens * model_.hidden;
    // One for the attention, and one for the MLP unless that is only whole experts.
    const double split_blocks =
        2 - (expert_tp_ < training_.tp && model_.shared_experts == 0 ? model_.routed_share() : 0);
    const double tp_overlap = parameters_[ids_.tp_overlap];
    if (training_.sequence_parallel) {
      add_for(Parallelism::tp, all_gather, activations, split_blocks * layer_passes, tp_overlap);
      add_for(Parallelism::tp, reduce_scatter, activations, split_blocks * layer_passes, tp_overlap);
    } else {
      add_for(Parallelism::tp, all_reduce, activations, split_blocks * layer_passes, tp_overlap);
    }
    const Bytes keys_and_values =
        value_size * work_split_.tokens * training_.cp * model_.key_and_value_width() / training_.tp;
    add_for(Parallelism::cp, all_gather, keys_and_values, layer_passes, 1);
    add_for(Parallelism::cp, reduce_scatter, keys_and_values, layers, 1);
    // Only an interleaved pipeline has other work while it waits for a neighbour.
    add_for(Parallelism::pp, sendrecv, own_activations(), 2 * work_split_.micro_batches * training_.vp,
            training_.vp > 1 ? 1 : 0);
  }

  /// A hierarchical collective: each further axis moves only the shard that the nearer ones leave to a rank.
  void add_along(const Axes& axes, StepCall call) {
    for (const RankGroup axis : axes) {
      call.group = axis;
      add(call);
      call.size = call.size / axis.size;
    }
  }

  /// As they are gathered.
  [[nodiscard]] Bytes weight_size() const {
    return training_.precision >= Precision::fp8 ? value_size / 2 : value_size;
  }

  /// Once a step, in buckets, beside the pass that makes or needs them.
  void add_buckets(const Axes& axes, Collective collective, double parameters) {
    const bool weights = collective == Collective::all_gather;
    const double bucket = std::max(parameters_[ids_.bucket], parameters_[ids_.bucket_per_rank] * ranks_of(axes));
    const double buckets = std::ceil(
        std::clamp(parameters / bucket, 1.0 * training_.vp, std::max<double>(training_.vp, work_split_.layers)));
    // In a pipeline, the first stage has nothing to do beside the traffic of its first chunk.
    const double hideable = 1 - 1 / (training_.pp > 1 ? training_.vp : buckets);
    const double in_flight = std::min(1.0, training_.pp / work_split_.micro_batches);
    add_along(axes, {Parallelism::dp,
                     collective,
                     {},
                     (weights ? weight_size() : training_.gradient_size) * parameters / buckets,
                     buckets,
                     hideable,
                     weights ? OverlapPhase::first_forward : OverlapPhase::last_backward,
                     hideable * in_flight * (weights ? 1 : 2) / training_passes});
  }

  void add_parameter_calls(double parameters, const Axes& axes) {
    using enum Collective;
    if (training_.dp_mode == DpMode::ddp) {
      add_buckets(axes, all_reduce, parameters);
      return;
    }
    const auto [within, across] = sharding(axes);
    if (training_.gathers_each_layer()) {
      const double layer = parameters / work_split_.layers;
      const double calls = work_split_.micro_batches * work_split_.layers;
      // The first layer's weights and gradients have no compute to hide behind.
      add_along(within, {Parallelism::dp, all_gather, {}, weight_size() * layer, 2 * calls, 1 - 1 / (2 * calls)});
      add_along(within, {Parallelism::dp, reduce_scatter, {}, training_.gradient_size * layer, calls, 1 - 1 / calls});
    } else {
      add_buckets(within, reduce_scatter, parameters);
      add_buckets(within, all_gather, parameters);
    }
    add_buckets(across, all_reduce, parameters / ranks_of(within));
  }

  const Training& training_;
  const Transformer& model_;
  const Parameters& parameters_;
  const TrainingParameters& ids_ = catalog().training;
  StepPlan plan_;
  PerParallelism<RankGroup> groups_;
  Axes dense_axes_;
  Axes expert_axes_;
  WorkSplit work_split_;
  int expert_tp_ = 1;
  double score_share_ = 0;
};

}  // namespace

StepPlan plan_step(const Training& training, int gpus, const GpuPreset& gpu, const Parameters& parameters,
                   const Place& place) {
  check_layout(training, gpus, gpu, place);
  return StepPlanner{training, gpus, parameters}.plan(gpu);
}

}  // namespace ringside
