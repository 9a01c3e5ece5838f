#include "model/predictor.hpp"

#include <algorithm>
#include <cmath>

namespace ringside {

Regime regime_of(const Timing& timing) {
  // The shares of the time spent moving bytes that part the regimes.
  constexpr double mostly_latency = 0.15;
  constexpr double mostly_bandwidth = 0.85;
  const double moving = (timing.transfer + timing.reduction) / timing.total();
  if (moving < mostly_latency) return Regime::latency;
  return moving < mostly_bandwidth ? Regime::mixed : Regime::bandwidth;
}

bool is_measured(Algorithm algorithm) {
  using enum Algorithm;
  return algorithm == ring || algorithm == tree || algorithm == nvls || algorithm == nvls_tree || algorithm == direct;
}

Predictor::Predictor(const JobModel& model, Collective collective, Warnings& warnings)
    : model_{model},
      collective_{collective},
      tuning_{model.graphs(), model.scenario().nccl, model.scenario().cluster.host, model.scenario().job, collective} {
  if (model.scenario().job.ranks() > 1) candidates_ = list_candidates(model, tuning_, collective, warnings);
}

const CompiledSchedule& Predictor::compiled(Algorithm algorithm) {
  std::optional<CompiledSchedule>& schedule = compiled_[algorithm];
  if (!schedule) {
    schedule = compile(algorithm, collective_, model_.graphs().layout, model_.conditions().channels.channels(algorithm),
                       model_.router());
  }
  return *schedule;
}

std::optional<Seconds> Predictor::nccl_estimate(const Candidate& candidate, Bytes size) const {
  if (!candidate.tuning) return std::nullopt;
  return tuning_.cost(*candidate.tuning, size, model_.conditions().channels.channels(Algorithm::ring));
}

Option Predictor::choose(Bytes size, const Parameters& parameters) {
  const bool by_true_time = model_.scenario().selection.mode == Selection::Mode::best;
  std::optional<Option> best;
  Seconds lowest;
  for (const Candidate& candidate : candidates_) {
    if (!candidate.eligible) continue;
    const auto estimate = by_true_time ? std::nullopt : nccl_estimate(candidate, size);
    const Seconds cost = estimate ? *estimate : predict(candidate.option, size, parameters).time();
    if (best && cost >= lowest) continue;
    best = candidate.option;
    lowest = cost;
  }
  return best.value_or(Option{});
}

Prediction Predictor::predict(Bytes size, const Parameters& parameters) {
  if (candidates_.empty() || size == Bytes{}) {
    return with_interval({.size = size, .timing = evaluate_local(size, model_.conditions(), parameters)}, parameters);
  }
  return predict(choose(size, parameters), size, parameters);
}

Prediction Predictor::predict(Option option, Bytes size, const Parameters& parameters) {
  const Timing timing = evaluate(compiled(option.algorithm), option.protocol, size, model_.conditions(), parameters);
  return with_interval({size, option.algorithm, timing}, parameters);
}

Prediction Predictor::with_interval(Prediction prediction, const Parameters& parameters) const {
  const Catalog& ids = catalog();
  const IntervalParameters& bin = ids.interval[model_.reach()][regime_of(prediction.timing)];
  const bool backed =
      model_.scenario().cluster.host.measured && prediction.algorithm && is_measured(*prediction.algorithm);
  const auto factor = [&](Ratio side) {
    return backed ? parameters[side] : std::pow(parameters[side], parameters[ids.unmeasured_widening]);
  };
  const Seconds time = prediction.time();
  prediction.low = std::clamp(prediction.timing.wire, time / factor(bin.faster), time);
  prediction.high = time * factor(bin.slower);
  return prediction;
}

}  // namespace ringside
