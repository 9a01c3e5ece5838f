#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "capacity/plan_settings.hpp"
#include "core/percent.hpp"
#include "core/rounded.hpp"
#include "report/capacity/design_words.hpp"
#include "report/capacity/plan_report.hpp"
#include "report/heading.hpp"

namespace ringside {
namespace {

/// What "scales" means where the user names no efficiency.
constexpr double usual_least_efficiency = 0.9;

/// What no published run of the fit resembles; empty if some do.
std::string_view unbacked_kind(const Workload& workload, const GpuPreset& gpu) {
  const auto* training = std::get_if<Training>(&workload.job);
  if (training == nullptr) return "a step that is given as a list of calls";
  if (gpu.generation == Generation::cdna) return "training on AMD's GPUs";
  if (gpu.generation == Generation::volta || gpu.intra != GpuInterconnect::nvswitch)
    return "training on GPUs older than the A100 or without an NVSwitch";
  if (training->model.experts > 1 && gpu.generation == Generation::ampere)
    return "a mixture of experts before the H100";
  if (training->dispatcher == Dispatcher::trtllm) return "training with TensorRT-LLM's all-to-all";
  return training->model.seq_len > longest_backed_sequence ? "training on sequences this long" : "";
}

class PlanWriter {
 public:
  PlanWriter(const CapacityPlan& plan, std::size_t focus, Page& page)
      : plan_{plan},
        study_{plan.study},
        focus_{focus},
        design_{plan.design(focus)},
        forecast_{plan.forecast(focus)},
        page_{page} {}

  void write() {
    page_.conclusion = conclusion_of(plan_, focus_);
    const bool is_choice = study_.designs.size() > 1;
    if (!forecast_.fits_memory() || (!plan_.advice.is_clear() && forecast_.has_step_time()))
      page_.tone = Page::Tone::doubtful;
    if (is_choice) {
      tell("Speed", plan_.advice.is_clear()
                        ? speed_words(forecast_)
                        : fmt::format("What follows is for {}. {}", design_name(study_.variations, design_.choices),
                                      speed_words(forecast_)));
    }
    tell_all(cost_statements(plan_, focus_));
    tell_all(comparisons_with(plan_, focus_));
    if (plan_.advice.is_ranked) tell_scaling();
    if (plan_.advice.best && plan_.advice.has_trade_off && is_choice) tell_all({reversals_statement(plan_, focus_)});
    tell_placement();
    if (forecast_.plan.serving) {
      tell_all(inference_statements(forecast_));
    } else {
      tell_time();
      tell_layout();
      tell_losses();
      tell_memory();
      tell_basis();
    }
    if (design_.cluster) page_.conditions.push_back(cluster_line(*design_.cluster));
  }

 private:
  void tell(std::string lead, std::string text, std::vector<std::string> details = {}) {
    page_.statements.push_back({std::move(lead), std::move(text), std::move(details)});
  }

  void tell_all(std::vector<Statement> more) { std::ranges::move(more, std::back_inserter(page_.statements)); }

  void tell_layout() {
    if (!study_.searched_layouts) return;
    tell("Layout",
         layout_words(forecast_.workload) + ". It is the fastest that fits by the model; try it before you buy.");
  }

  void tell_time() {
    const auto days = [&](Seconds step) { return rounded(forecast_.days(step).value_or(0)); };
    if (const auto tokens = forecast_.workload.tokens) {
      tell("Training time",
           fmt::format("{} tokens take {} days, likely between {} and {}, {} failures and checkpoints.",
                       rounded(*tokens), days(forecast_.step.total()), days(forecast_.low), days(forecast_.high),
                       forecast_.goodput.share < 1 ? "with" : "without"));
    }
  }

  void tell_losses() {
    const StepTime& step = forecast_.step;
    const std::string_view bottleneck = step.bottleneck();
    std::string text = fmt::format("GPUs wait for {} of each step; exposed communication is {} of the step. ",
                                   percent(1 - step.compute_share()), percent(step.communication() / step.total()));
    if (forecast_.anchor) {
      const AnchoredStep& anchor = study_.anchors[*forecast_.anchor];
      text +=
          anchor.is_far_slower_than_usual()
              ? fmt::format("The measured step computes at only {} of the usual speed, and this design inherits that. ",
                            percent(1 / anchor.fitted().compute))
              : fmt::format("Each runs at {} of its speed in the measured step. ", percent(forecast_.efficiency));
    }
    tell("Efficiency",
         text + (bottleneck == "compute" ? "Compute is the bottleneck."
                                         : fmt::format("The largest loss is {}.", loss_name(bottleneck))));
  }

  void tell_memory() {
    const std::optional<MemoryFootprint>& memory = forecast_.plan.memory;
    if (!memory) return;
    if (memory->fits()) {
      constexpr EnumArray<MemorySaving, std::string_view, 3> words{
          {"norms and activation functions are computed again", "Adam's moments have 16 bits",
           "activations are offloaded to the CPU's memory, whose time is left out"}};
      std::vector<std::string_view> savings;
      for (const MemorySaving saving : memory->savings) savings.push_back(words[saving]);
      if (!savings.empty()) {
        tell("Memory", fmt::format("It fits, in {} of {} GiB, with the savings of published recipes: {}.",
                                   rounded(memory->total() / gibibytes(1)), rounded(memory->available / gibibytes(1)),
                                   fmt::join(savings, "; ")));
      }
      return;
    }
    const Bytes state = memory->total() - memory->activations;
    tell("Memory",
         fmt::format("A GPU would need {} GiB and has {} GiB available. {}", rounded(memory->total() / gibibytes(1)),
                     rounded(memory->available / gibibytes(1)),
                     state > memory->activations
                         ? "Most is weights and their state: use more tensor or pipeline parallelism, or shard them."
                         : "Most is activations: use a smaller micro-batch, more tensor or context parallelism, or "
                           "recompute them."));
  }

  void tell_placement() {
    if (!design_.cluster || design_.cluster->hosts_per_domain() == 1) return;
    const int used = design_.cluster->host.nvlink_domain;
    if (!design_.whole_domain) {
      if (forecast_.plan.gpus > used)
        tell("Placement", fmt::format("The job fills NVLink domains of {} GPUs, one after another.", used));
      return;
    }
    tell("Placement", fmt::format("As a scheduler would, it uses {} of the {} GPUs in each of {} NVLink domains, so "
                                  "that all hold equal parts of the job. Only those nodes are counted and priced.",
                                  used, *design_.whole_domain, forecast_.plan.gpus / used));
  }

  void tell_scaling() {
    std::vector<std::size_t> sizes = plan_.sizes_of(focus_);
    if (sizes.size() < 2) return;
    const auto gpus = [&](std::size_t index) { return grouped(plan_.forecast(index).plan.gpus); };
    const auto efficiency = [&](std::size_t index) { return plan_.forecast(index).efficiency; };
    const Forecast& first = plan_.forecast(sizes.front());
    const Forecast& last = plan_.forecast(sizes.back());
    std::string text = fmt::format(
        "From {} to {} GPUs, {} times as many, the job gets {} times as fast, and its efficiency goes from {} to {}.",
        gpus(sizes.front()), gpus(sizes.back()), rounded(1.0 * last.plan.gpus / first.plan.gpus),
        rounded(last.speed() / first.speed()), percent(efficiency(sizes.front())), percent(efficiency(sizes.back())));
    const double least = plan_.goal.least_efficiency.value_or(usual_least_efficiency);
    std::erase_if(sizes,
                  [&](std::size_t index) { return efficiency(index) < least || !plan_.forecast(index).fits_memory(); });
    if (!sizes.empty())
      text += fmt::format(" The largest of these sizes that keeps {:g}% is {} GPUs.", 100 * least, gpus(sizes.back()));
    tell("Scaling", text);
  }

  [[nodiscard]] bool has_experts() const {
    const auto* training = std::get_if<Training>(&forecast_.workload.job);
    return training != nullptr && training->model.experts > 1;
  }

  void tell_basis() {
    std::set<std::string> kinds;
    for (const Design& design : study_.designs) {
      if (design.forecast) kinds.insert(design.forecast->extrapolation.begin(), design.forecast->extrapolation.end());
    }
    std::string text = "The compute time is the one given; a measured step would replace it.";
    if (forecast_.anchor) {
      const AnchoredStep& anchor = study_.anchors[*forecast_.anchor];
      text = fmt::format("One step was measured: {} s on {} {} GPUs.", rounded(anchor.step_time.value()),
                         grouped(anchor.plan.gpus), anchor.cluster.host.name);
      if (!kinds.empty()) text += fmt::format(" The rest is extrapolation, to another {}.", fmt::join(kinds, " or "));
    } else if (const auto efficiency = forecast_.plan.efficiency) {
      text = fmt::format(
          "Nothing was measured, so all of this is extrapolation. A GPU is taken to compute at {} of its peak, and "
          "software alone can move that by {}. A measured step on each kind of GPU, given as an anchor, settles it.",
          percent(*efficiency),
          has_experts() ? "half: one release nearly tripled the speed of one mixture of experts" : "a quarter");
    }
    if (kinds.contains("network") ||
        std::ranges::any_of(study_.variations, [](const Variation& each) { return each.is_under("cluster.network"); }))
      text += " No published run repeats a job on two networks, so their effect is the model's alone.";
    std::set<std::string_view> unbacked;
    for (const Design& design : study_.designs) {
      if (design.forecast && design.cluster)
        unbacked.insert(unbacked_kind(design.forecast->workload, design.cluster->host));
    }
    unbacked.erase("");
    if (!unbacked.empty()) text += fmt::format(" No published run backs {}.", fmt::join(unbacked, ", or "));
    tell("How sure", text);
  }

  const CapacityPlan& plan_;
  const Study& study_;
  std::size_t focus_;
  const Design& design_;
  const Forecast& forecast_;
  Page& page_;
};

}  // namespace

std::string layout_words(const Workload& workload) {
  const auto* training = std::get_if<Training>(&workload.job);
  if (training == nullptr) return "";
  constexpr EnumArray<DpMode, std::string_view, 5> sharding{{"DDP", "ZeRO-1", "ZeRO-2", "FSDP", "HSDP"}};
  std::string words;
  for (const auto& [name, degree] : {std::pair{"TP", training->tp},
                                     {"PP", training->pp},
                                     {"VP", training->vp},
                                     {"CP", training->cp},
                                     {"EP", training->ep}}) {
    if (degree > 1) words += fmt::format("{} {}, ", name, degree);
  }
  return fmt::format("{}micro-batch {} of {}, {}{}", words, training->micro_batch, grouped(training->batch.sequences),
                     sharding[training->dp_mode], training->recompute == Recompute::full ? ", full recomputation" : "");
}

Page plan_words(const CapacityPlan& plan) {
  Page page{.title = "Capacity plan", .badge = "Predicted, not measured"};
  if (plan.focus) {
    PlanWriter{plan, *plan.focus, page}.write();
  } else {
    page.tone = Page::Tone::bad;
    page.conclusion = fmt::format("None of the {} designs can run this workload; the list below says why.",
                                  plan.study.designs.size());
  }
  return page;
}

}  // namespace ringside
