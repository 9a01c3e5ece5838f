#include "tune/proposals.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "capacity/call_times.hpp"
#include "core/interruption.hpp"
#include "core/statistics.hpp"
#include "tune/limits.hpp"

namespace ringside {
namespace {

/// Only pairs that NCCL itself allows: LL128 can corrupt data where it does not.
void add_choices(const std::vector<Candidate>& candidates, Collective collective, std::vector<Variables>& settings) {
  for (const Candidate& candidate : candidates) {
    if (!candidate.in_nccl || !has_nccl_kernel(candidate.option.algorithm)) continue;
    settings.push_back(variables_for(candidate.option, collective, Backend::nccl));
  }
}

void add_switches(const JobModel& model, const std::vector<Candidate>& candidates, std::vector<Variables>& settings) {
  const Scenario& scenario = model.scenario();
  const auto can_run = [&](Algorithm algorithm) {
    return std::ranges::any_of(candidates, [&](const Candidate& each) { return each.option.algorithm == algorithm; });
  };
  const int channels = model.conditions().channels.channels(Algorithm::ring);
  if (const int more = std::min(2 * channels, most_channels(scenario.nccl.version)); more > channels)
    settings.push_back({{"NCCL_MIN_NCHANNELS", std::to_string(more)}});
  if (channels > 1) settings.push_back({{"NCCL_MAX_NCHANNELS", std::to_string(channels / 2)}});
  if (can_run(Algorithm::nvls) || can_run(Algorithm::nvls_tree))
    settings.push_back({{"NCCL_NVLS_ENABLE", scenario.nccl.nvls ? "0" : "1"}});
  if (const auto& network = scenario.cluster().network; network && network->sharp && model.reach() == Reach::network)
    settings.push_back({{"NCCL_COLLNET_ENABLE", scenario.nccl.collnet ? "0" : "1"}});
  if (model.graphs().through_shared_memory && scenario.cluster().host.p2p)
    settings.push_back({{"NCCL_P2P_LEVEL", "SYS"}});
  if (model.graphs().staged) settings.push_back({{"NCCL_NET_GDR_LEVEL", "SYS"}});
}

std::vector<Variables> settings_to_consider(const JobModel& model, Collective collective, Warnings& warnings) {
  std::vector<Variables> settings;
  if (model.scenario().job.backend == Backend::mpi) {
    // Without segments, Open MPI's segmented ring is its ring.
    for (const TunedAlgorithm& tuned : tuned_algorithms) {
      if (tuned.collective == collective && tuned.name != "segmented_ring") settings.push_back(variables_for(tuned));
    }
    return settings;
  }
  // The job's own lists hide pairs that NCCL has. What they exclude by name stays out.
  JobDescription open = model.scenario().asked.job;
  std::erase_if(open.env.variables, [](const EnvVariable& each) {
    return (each.name == "NCCL_ALGO" || each.name == "NCCL_PROTO") && !contains(each.value, "^");
  });
  const JobModel unforced{with_job(model.scenario(), open, warnings)};
  const std::vector<Candidate>& candidates = unforced.predictor(collective, warnings).candidates();
  add_choices(candidates, collective, settings);
  add_switches(model, candidates, settings);
  return settings;
}

std::vector<Prediction> predictions_of(const JobModel& model, const TuningTarget& target, Warnings& warnings) {
  Predictor& predictor = model.predictor(target.collective, warnings);
  std::vector<Prediction> predictions;
  predictions.reserve(target.sizes.size());
  for (const Bytes size : target.sizes) predictions.push_back(predictor.predict(size, predictor.parameters()));
  return predictions;
}

/// The mean of the share of the time that is saved, where a loss counts as none, for a normal gain.
double mean_saving(double gain, double deviation) {
  if (deviation == 0) return 0;
  const auto below = [](double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; };
  return below(gain / deviation) - std::exp(deviation * deviation / 2 - gain) * below(gain / deviation - deviation);
}

Proposal weigh(Variables setting, const TuningTarget& target, std::span<const Prediction> usual,
               std::span<const Prediction> forced) {
  const bool is_choice = choice_forced_by(setting, target.collective).is_all;
  const auto option_of = [](const Prediction& each) { return std::pair{each.algorithm, each.timing.protocol}; };
  std::vector<double> gains;
  std::vector<double> deviations;
  std::vector<double> savings;
  double total = 0;
  for (std::size_t index = 0; index < usual.size(); ++index) {
    const auto width = [](const Prediction& each) { return std::log(each.high / each.low) / 2 / z_90; };
    const double gain = gains.emplace_back(std::log(usual[index].time() / forced[index].time()));
    double deviation = unshared_error * std::hypot(width(usual[index]), width(forced[index]));
    // With the same kernel, the setting does at most about twice what the model sees. But where NCCL changes over, it
    // may not pick the kernel that the model thinks.
    const bool changes_over =
        option_of(usual[index == 0 ? 0 : index - 1]) != option_of(usual[std::min(index + 1, usual.size() - 1)]);
    if (option_of(usual[index]) == option_of(forced[index]) && (!is_choice || !changes_over))
      deviation = std::min(deviation, std::abs(gain));
    deviations.push_back(deviation);
    const double weight = target.counts.empty() ? 1 : target.counts[index] * usual[index].time().value();
    savings.push_back(weight * mean_saving(gain, deviation));
    total += weight;
  }
  const auto peak = static_cast<std::size_t>(std::ranges::max_element(savings) - savings.begin());
  const auto belongs = [&](std::size_t index) { return gains[index] > std::max(0.0, gains[peak] / 3); };
  std::size_t first = peak;
  std::size_t last = peak;
  while (first > 0 && belongs(first - 1)) --first;
  while (last + 1 < gains.size() && belongs(last + 1)) ++last;
  const auto around = [&](const std::vector<double>& values) {
    return mean(std::span{values}.subspan(first, last - first + 1));
  };
  return {std::move(setting), target.sizes[first], target.sizes[last],
          around(gains),      around(deviations),  std::accumulate(savings.begin(), savings.end(), 0.0) / total};
}

}  // namespace

Proposals propose(const TuningTarget& target, const Scenario& scenario, const std::optional<Calibration>& calibration,
                  Warnings& warnings) {
  JobDescription job = scenario.asked.job;
  job.collectives = {{target.collective, job.origin}};
  job.library.reset();
  if (!target.counts.empty()) {
    job.nodes = Given{target.nodes, job.origin};
    job.ranks_per_node = Given{target.ranks_per_node, job.origin};
  }
  // A calibration's correction repeats the default's quirks, and would look like a gain.
  std::optional<Calibration> physical = calibration;
  for (std::size_t index = 0; physical && index < physical->jobs.size(); ++index)
    physical->jobs[index].correction.clear();
  const JobModel model{calibrated_job(scenario, job, physical, warnings)};
  const std::vector<Prediction> usual = predictions_of(model, target, warnings);
  Proposals found{target};
  for (std::size_t index = 0; index < target.counts.size(); ++index)
    found.time += usual[index].time() * target.counts[index];
  Warnings of_trials;
  for (Variables& setting : settings_to_consider(model, target.collective, of_trials)) {
    stop_if_asked();
    JobDescription tried = job;
    for (const auto& [name, value] : setting) tried.env.set(name, value, job.origin.place);
    try {
      const JobModel forced{calibrated_job(scenario, tried, physical, of_trials)};
      found.best.push_back(weigh(std::move(setting), target, usual, predictions_of(forced, target, of_trials)));
    } catch (const InputError&) {
      // The job's other variables rule this setting out.
      continue;
    }
  }
  found.considered = found.best.size();
  std::erase_if(found.best, [](const Proposal& each) { return each.expected_saving == 0; });
  std::ranges::stable_sort(found.best, std::greater{}, &Proposal::expected_saving);
  found.best.resize(std::min(found.best.size(), most_proposals));
  return found;
}

}  // namespace ringside
