#include "model/predictor.hpp"

#include <algorithm>
#include <cmath>

#include "core/statistics.hpp"
#include "model/calibration/use.hpp"
#include "model/kernels/choice.hpp"
#include "model/kernels/timing.hpp"
#include "model/mpi/choice.hpp"
#include "model/mpi/decision_tables.hpp"

namespace ringside {
namespace {

/// A real fabric's hashes are unknown, so the interval covers those of all seeds.
void add_seed_spread(Prediction& prediction, std::span<const Timing> trials) {
  std::vector<double> ratios;
  for (const Timing& trial : trials) ratios.push_back(trial.total() / trials.front().total());
  const auto [least, most] = std::ranges::minmax(ratios);
  const Seconds time = prediction.time();
  prediction.seeds = {time * least, time * median(ratios), time * most};
  prediction.low = prediction.low * least;
  prediction.high = prediction.high * most;
}

/// An MPI library is tuned for the usual hardware, and knows nothing of this cluster.
const Parameters& usual_parameters() {
  static const Parameters usual = default_parameters();
  return usual;
}

}  // namespace

bool is_measured(Algorithm algorithm) {
  using enum Algorithm;
  return algorithm == ring || algorithm == tree || algorithm == nvls || algorithm == nvls_tree || algorithm == direct;
}

Predictor::Predictor(const JobModel& model, Collective collective, Warnings& warnings)
    : model_{model},
      collective_{collective},
      parameters_{model.scenario().parameters},
      background_{std::make_unique<Background>(model.scenario(), warnings)},
      compiled_(model.trials() * algorithm_names.words.size()) {
  const Scenario& scenario = model.scenario();
  if (scenario.job.ranks() == 1) return;
  if (scenario.calibration) {
    nearby_.emplace(scenario.calibration->jobs, key_of(model, collective), scenario.parameters);
    parameters_ = carried_over(scenario, *scenario.calibration, nearby_->novelty());
  }
  if (scenario.job.backend == Backend::mpi) {
    library_ = library_for(scenario, collective);
    candidates_ = list_mpi_candidates(scenario, collective, warnings);
  } else {
    tuning_.emplace(model.graphs(), scenario.nccl, scenario.cluster().host, scenario.job, collective);
    candidates_ = list_candidates(model, *tuning_, collective, warnings);
  }
  add_library_kernels(model, collective, candidates_, warnings);
  if (std::ranges::none_of(candidates_, &Candidate::eligible)) {
    throw InputError{scenario.place_of(scenario.asked.job.algorithm),
                     "the library has no such kernel for this job; --all-algorithms lists those that it has"};
  }
}

CompileInputs Predictor::compilation(Algorithm algorithm, int trial) const {
  return {algorithm,
          collective_,
          tuning_ ? model_.conditions().channels.channels(algorithm) : 1,
          model_.groups(),
          model_.scenario().nccl.transports.hashing,
          trial,
          background_->traffic(),
          model_.conditions().experts.routing};
}

const CompiledSchedule& Predictor::compiled(Algorithm algorithm, int trial) {
  Compiled& entry = compiled_[trial * algorithm_names.words.size() + static_cast<std::size_t>(algorithm)];
  std::call_once(entry.once, [&] { entry.schedule = compile(compilation(algorithm, trial)); });
  return entry.schedule;
}

std::optional<Seconds> Predictor::nccl_estimate(const Candidate& candidate, Bytes size) const {
  if (!candidate.tuning || !tuning_) return std::nullopt;
  return tuning_->cost(*candidate.tuning, size, model_.conditions().channels.channels(Algorithm::ring));
}

Timing Predictor::time_of(Option option, Bytes size, const Parameters& parameters) {
  return evaluate(compiled(option.algorithm), option.protocol, size, model_.conditions(), parameters);
}

std::optional<Option> Predictor::mpi_choice(Bytes size) {
  const Job& job = model_.scenario().job;
  if (library_ != MpiLibrary::other) return library_choice(job, library_, collective_, size);
  // An unknown library is taken to choose like the middling one of those known.
  std::vector<std::pair<Seconds, Algorithm>> choices;
  for (const MpiLibrary library : mpi_library_names.values()) {
    if (const auto choice = library_choice(job, library, collective_, size))
      choices.emplace_back(time_of(*choice, size, usual_parameters()).total(), choice->algorithm);
  }
  if (choices.empty()) return std::nullopt;
  std::ranges::sort(choices);
  return Option{choices[choices.size() / 2].second};
}

std::optional<Option> Predictor::tabulated_choice(Bytes size) {
  const Scenario& scenario = model_.scenario();
  if (scenario.selection.mode != AlgorithmSelection::Mode::nccl) return std::nullopt;
  std::optional<Option> choice = tuning_ ? std::nullopt : mpi_choice(size);
  if (const auto instance = scenario.nccl.aws_tuner) {
    const Layout& layout = model_.graphs().layout;
    choice = aws_tuner_choice(*instance, collective_, layout.island_count(), layout.ranks(), size);
  }
  const auto is_it = [&](const Candidate& candidate) { return candidate.eligible && candidate.option == choice; };
  return std::ranges::any_of(candidates_, is_it) ? choice : std::nullopt;
}

Option Predictor::choose(Bytes size, const Parameters& parameters) {
  const bool by_true_time = model_.scenario().selection.mode != AlgorithmSelection::Mode::nccl;
  const Job& job = model_.scenario().job;
  std::optional<Option> best = choose_outside_engine(size, parameters);
  for (const Candidate& candidate : candidates_) {
    const Option kernel = candidate.option;
    if (!candidate.eligible || !is_library_kernel(kernel.algorithm)) continue;
    if (best && !by_true_time && !engine_considers(model_, kernel.algorithm, size)) continue;
    // vLLM goes by the size alone. TensorRT-LLM's tables are taken to know the fastest.
    if (!best || (job.library == KernelLibrary::vllm && !by_true_time) ||
        time_of(kernel, size, parameters).total() < time_of(*best, size, parameters).total())
      best = kernel;
  }
  return best.value_or(Option{});
}

std::optional<Option> Predictor::choose_outside_engine(Bytes size, const Parameters& parameters) {
  const bool by_true_time = model_.scenario().selection.mode == AlgorithmSelection::Mode::best;
  if (std::ranges::count_if(candidates_, &Candidate::eligible) == 1) {
    return std::ranges::find_if(candidates_, &Candidate::eligible)->option;
  }
  if (const auto choice = tabulated_choice(size)) return choice;
  const Parameters& believed = tuning_ || by_true_time ? parameters : usual_parameters();
  std::optional<Option> best;
  Seconds lowest;
  for (const Candidate& candidate : candidates_) {
    if (!candidate.eligible || is_library_kernel(candidate.option.algorithm)) continue;
    const auto estimate = by_true_time ? std::nullopt : nccl_estimate(candidate, size);
    const Seconds cost = estimate ? *estimate : time_of(candidate.option, size, believed).total();
    if (best && cost >= lowest) continue;
    best = candidate.option;
    lowest = cost;
  }
  return best;
}

bool Predictor::is_near_crossover(Bytes size, const Parameters& parameters) {
  if (!tuning_ || model_.scenario().selection.mode != AlgorithmSelection::Mode::nccl || size == Bytes{}) return false;
  const Option chosen = choose(size, parameters);
  return choose(size / 2, parameters) != chosen || choose(size * 2, parameters) != chosen;
}

Prediction Predictor::predict(Bytes size, const Parameters& parameters) {
  if (candidates_.empty() || size == Bytes{}) {
    return with_interval({.size = size, .timing = evaluate_local(size, model_.conditions(), parameters)},
                         {.backed = false}, std::nullopt, parameters);
  }
  return predict_option(choose(size, parameters), true, size, parameters);
}

Prediction Predictor::predict(Option option, Bytes size, const Parameters& parameters) {
  return predict_option(option, false, size, parameters);
}

Prediction Predictor::predict(Bytes size, std::span<const Timing> trials, const Parameters& parameters) {
  return predict_from_timings(choose(size, parameters), true, size, trials, parameters);
}

Prediction Predictor::predict_option(Option option, bool chosen, Bytes size, const Parameters& parameters) {
  std::vector<Timing> trials(model_.trials());
  for (int trial = 0; trial < std::ssize(trials); ++trial)
    trials[trial] = evaluate(compiled(option.algorithm, trial), option.protocol, size, model_.conditions(), parameters);
  return predict_from_timings(option, chosen, size, trials, parameters);
}

Prediction Predictor::predict_from_timings(Option option, bool chosen, Bytes size, std::span<const Timing> trials,
                                           const Parameters& parameters) {
  if (is_library_kernel(option.algorithm)) return predict_kernel(option.algorithm, size, trials, parameters);
  const IntervalWidening widening{chosen && is_near_crossover(size, parameters),
                                  model_.scenario().cluster().host.measured && is_measured(option.algorithm)};
  std::optional<LocalCalibration> local;
  if (nearby_) {
    const std::function<Seconds(Bytes)> physical = [&](Bytes other) {
      return time_of(choose(other, parameters), other, parameters).total();
    };
    local =
        nearby_->at(size, option_name(option, model_.conditions().backend), chosen ? physical : nullptr, parameters);
    if (const auto& calibration = model_.scenario().calibration; calibration && calibration->is_outdated)
      local->novelty = 1;
  }
  Prediction prediction = with_interval({size, option.algorithm, trials.front()}, widening, local, parameters);
  if (chosen) add_layout_spread(prediction, parameters);
  if (trials.size() > 1) add_seed_spread(prediction, trials);
  return prediction;
}

Prediction Predictor::predict_kernel(Algorithm algorithm, Bytes size, std::span<const Timing> trials,
                                     const Parameters& parameters) {
  const LibraryParameters& ids = catalog().libraries;
  const double factor =
      parameters[is_kernel_measured(compiled(algorithm), model_.conditions()) ? ids.interval : ids.unmeasured_interval];
  Prediction prediction{size, algorithm, trials.front()};
  prediction.low = std::clamp(prediction.timing.wire, prediction.time() / factor, prediction.time());
  prediction.high = prediction.time() * factor;
  if (trials.size() > 1) add_seed_spread(prediction, trials);
  return prediction;
}

void Predictor::add_layout_spread(Prediction& prediction, const Parameters& parameters) const {
  const Seconds time = prediction.time();
  // A judgement: on another layout, half of the usual error comes on top.
  const double faster = std::sqrt(time / prediction.low);
  const double slower = std::sqrt(prediction.high / time);
  Warnings heard_before;
  for (const auto& other : model_.on_other_layouts()) {
    try {
      Predictor& there = other->predictor(collective_, heard_before);
      const Timing timing = there.time_of(there.choose(prediction.size, parameters), prediction.size, parameters);
      // A calibration has absorbed the real layout, as far as its measurements reach.
      const Seconds moved = time * std::pow(timing.total() / prediction.timing.total(), prediction.novelty);
      if (moved < time) prediction.low = std::min(prediction.low, std::max(moved / faster, timing.wire));
      prediction.high = std::max(prediction.high, moved * slower);
    } catch (const InputError&) {
      // The job's settings rule this layout out.
      continue;
    }
  }
}

Prediction Predictor::with_interval(Prediction prediction, IntervalWidening widening,
                                    const std::optional<LocalCalibration>& local, const Parameters& parameters) const {
  const IntervalSides factors = interval_factors(model_, prediction.timing, widening, local, parameters);
  Seconds fastest = prediction.timing.wire;
  if (local) {
    prediction.correction = prediction.timing.total() * std::expm1(local->correction);
    prediction.novelty = local->novelty;
    // A correction may beat the line rate of a scenario that understates it.
    if (prediction.time() < fastest) fastest = Seconds{};
  }
  const Seconds time = prediction.time();
  prediction.low = std::clamp(fastest, time / factors.faster, time);
  prediction.high = time * factors.slower;
  return prediction;
}

}  // namespace ringside
