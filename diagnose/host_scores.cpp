#include "diagnose/host_scores.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/statistics.hpp"
#include "diagnose/damage.hpp"
#include "diagnose/noise.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

constexpr auto nic_variables = std::to_array<const char*>({"NCCL_IB_HCA", "UCX_NET_DEVICES"});

std::string rail_of(const Observation& run) {
  if (!run.rail.empty()) return run.rail;
  for (const char* variable : nic_variables) {
    const auto setting = run.env.find(variable);
    if (setting == run.env.end()) continue;
    const auto parts = split(setting->second, "=:");
    // A name without a number, such as mlx5, selects all NICs that start so.
    const bool names_one = !parts.empty() && setting->second.find_first_of(",^") == std::string::npos &&
                           parts.front().find_first_of("0123456789") != std::string_view::npos &&
                           parts.front() != "mlx5" && parts.front() != "mlx4";
    if (names_one) return std::string{parts.front()};
  }
  return "";
}

/// Runs on different rails are one job, but not those that use different numbers of NICs.
Variables comparable_settings(const Observation& run) {
  Variables settings = settings_of(run);
  settings.erase("rail");
  for (const char* variable : nic_variables) {
    const auto setting = settings.find(variable);
    if (setting != settings.end())
      setting->second = rail_of(run).empty() ? std::to_string(split(setting->second, ",").size()) : "rail";
  }
  return settings;
}

/// Splits a job by its settings. Runs with unusual settings are judged apart if nearly all hosts ran them, or their
/// hosts also ran the usual ones. Otherwise they stay with the rest, since the settings may be the fault.
std::vector<RunCurves> variants_of(const RunCurves& job) {
  std::map<Variables, RunCurves> by_settings;
  for (const RunCurve* curve : job) by_settings[comparable_settings(*curve->run)].push_back(curve);
  std::vector<RunCurves> all;
  all.reserve(by_settings.size());
  for (auto& [settings, variant] : by_settings) all.push_back(std::move(variant));
  std::ranges::stable_sort(all, std::greater{}, &RunCurves::size);
  const auto hosts_in = [](const RunCurves& curves) {
    std::set<std::string> hosts;
    for (const RunCurve* curve : curves) hosts.insert(curve->run->hosts.begin(), curve->run->hosts.end());
    return hosts;
  };
  const std::set<std::string> main_hosts = hosts_in(all.front());
  std::set<std::vector<std::string>> main_groups;
  for (const RunCurve* curve : all.front()) main_groups.insert(hosts_of(*curve->run));
  const auto repeats_group = [&](const RunCurve* curve) { return main_groups.contains(hosts_of(*curve->run)); };
  const auto has_only_main_hosts = [&](const RunCurve* curve) {
    return std::ranges::includes(main_hosts, hosts_of(*curve->run));
  };
  const auto enough =
      static_cast<std::size_t>(std::ceil(share_of_hosts_in_separate_test * static_cast<double>(hosts_in(job).size())));
  std::vector<RunCurves> variants{all.front()};
  for (const RunCurves& variant : std::span{all}.subspan(1)) {
    // One misconfigured host that is paired with every other also covers nearly all hosts, so some run must use only
    // hosts that ran the usual settings too.
    const bool is_apart = std::ranges::all_of(variant, repeats_group) ||
                          (hosts_in(variant).size() >= enough && std::ranges::any_of(variant, has_only_main_hosts));
    RunCurves& home = is_apart ? variants.emplace_back() : variants.front();
    home.insert(home.end(), variant.begin(), variant.end());
  }
  return variants;
}

std::vector<Bytes> sizes_to_judge(const RunCurves& curves) {
  RunCurves by_largest_size = curves;
  std::ranges::sort(by_largest_size, std::greater{}, [](const RunCurve* curve) { return curve->sizes.back(); });
  const auto place = static_cast<std::size_t>(share_of_runs_at_judged_sizes * static_cast<double>(curves.size()));
  const std::vector<Bytes>& sizes = by_largest_size[std::min(place, curves.size() - 1)]->sizes;
  return {sizes.begin() + static_cast<std::ptrdiff_t>(plateau_start(sizes)), sizes.end()};
}

/// For each curve, the median over `sizes` of log(its time / the job's fast time). Empty if it has none of the sizes.
std::vector<std::optional<double>> levels_of(const RunCurves& curves, std::span<const Bytes> sizes) {
  std::vector<std::vector<double>> residuals(curves.size());
  for (const Bytes size : sizes) {
    std::map<std::size_t, double> logs;
    std::vector<double> all;
    for (std::size_t index = 0; index < curves.size(); ++index) {
      if (const auto reading = curves[index]->at(size)) all.push_back(logs[index] = std::log(reading->time.value()));
    }
    const double usual = quantile(all, healthy_time_quantile);
    for (const auto& [index, value] : logs) residuals[index].push_back(value - usual);
  }
  std::vector<std::optional<double>> levels;
  levels.reserve(curves.size());
  for (auto& own : residuals) levels.push_back(own.empty() ? std::nullopt : std::optional{median(std::move(own))});
  return levels;
}

void score_job(const RunCurves& curves, int job, std::vector<HostRunScore>& scores) {
  const std::vector<Bytes> sizes = sizes_to_judge(curves);
  const std::vector<std::optional<double>> levels = levels_of(curves, sizes);
  std::vector<double> sorted;
  for (const auto& level : levels) {
    if (level) sorted.push_back(*level);
  }
  std::ranges::sort(sorted);
  const double prior = noise_prior(*curves.front()->run, sizes.back()).variance(sizes.size());
  // With four or more runs, start no lower than the second fastest, so that one fast outlier is not the standard.
  const auto start = static_cast<std::size_t>(healthy_time_quantile * static_cast<double>(sorted.size()));
  double healthy = sorted[std::max<std::size_t>(start, sorted.size() >= 4 ? 1 : 0)];
  double noise = std::sqrt(prior);
  double degrees_of_freedom = noise_prior_repeats;
  for (int round = 0; round < healthy_clipping_rounds; ++round) {
    std::vector<double> fast{
        sorted.begin(), std::ranges::upper_bound(
                            sorted, healthy + std::max(healthy_slowness_floor, healthy_clipping_deviations * noise))};
    healthy = median(fast);
    for (double& level : fast) level -= healthy;
    const auto repeats = static_cast<double>(fast.size() - 1);
    degrees_of_freedom = noise_prior_repeats + repeats;
    noise = std::sqrt((noise_prior_repeats * prior + repeats * std::pow(robust_deviation(std::move(fast)), 2)) /
                      degrees_of_freedom);
  }

  const auto place_of = [](const RunCurve* curve) { return std::pair{hosts_of(*curve->run), rail_of(*curve->run)}; };
  const bool has_peers =
      std::ranges::any_of(curves, [&](const RunCurve* curve) { return place_of(curve) != place_of(curves.front()); });
  for (std::size_t index = 0; index < curves.size(); ++index) {
    const Observation& run = *curves[index]->run;
    const std::optional<double> level = levels[index];
    scores.push_back({&run, curves[index], hosts_of(run), rail_of(run), job, level.value_or(healthy) - healthy, noise,
                      degrees_of_freedom, has_peers && level});
  }
}

}  // namespace

std::vector<std::string> intended_variables(std::span<const HostRunScore> scores) {
  std::set<std::string> rails;
  for (const HostRunScore& score : scores) rails.insert(score.rail);
  rails.erase("");
  std::vector<std::string> names{"NCCL_MNNVL_ENABLE"};
  if (rails.size() > 1) names.emplace_back("NCCL_IB_HCA");
  return names;
}

std::vector<HostRunScore> score_host_runs(std::span<const Observation> runs, std::span<const RunCurve> curves) {
  RunCurves placed = pointers_to(curves);
  std::erase_if(placed, [](const RunCurve* curve) { return curve->run->hosts.empty(); });
  std::vector<HostRunScore> scores;
  int jobs = 0;
  for (const RunCurves& job : sort_into_jobs(placed)) {
    for (const RunCurves& variant : variants_of(job)) score_job(variant, jobs++, scores);
  }
  // A run that died early may not know its ranks, so it joins a job by its test and its number of hosts.
  std::map<std::tuple<std::optional<Collective>, bool, std::size_t>, int> job_of;
  for (const HostRunScore& score : scores)
    job_of.try_emplace({score.run->collective, score.run->is_rail_test(), score.hosts.size()}, score.job);
  for (const Observation& run : runs) {
    if (!is_failure(run.status) || run.hosts.empty()) continue;
    std::vector<std::string> hosts = hosts_of(run);
    const int job = job_of.try_emplace({run.collective, run.is_rail_test(), hosts.size()}, jobs).first->second;
    jobs = std::max(jobs, job + 1);
    scores.push_back({&run, nullptr, std::move(hosts), rail_of(run), job, HUGE_VAL});
  }
  return scores;
}

}  // namespace ringside
