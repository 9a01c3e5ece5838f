#include "diagnose/fleet.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/statistics.hpp"
#include "diagnose/damage.hpp"
#include "diagnose/noise.hpp"

namespace ringside {
namespace {

/// One slow host among four spoils half of the pairs, so the healthy level is sought among the fastest, from here.
constexpr double healthy_quantile = 0.2;
/// Launches count as healthy up to the larger of this slowness and so many deviations.
constexpr double healthy_slowness = 0.08;
constexpr double healthy_deviations = 3;
constexpr int refinements = 3;
/// The sizes that are judged are the largest that this share of the launches reaches.
constexpr double share_that_reaches = 0.8;
constexpr double nearly_all = 0.9;

constexpr auto nic_variables = std::to_array<const char*>({"NCCL_IB_HCA", "UCX_NET_DEVICES"});

std::string rail_of(const Observation& run) {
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
  for (const char* variable : nic_variables) {
    const auto setting = settings.find(variable);
    if (setting != settings.end())
      setting->second = rail_of(run).empty() ? std::to_string(split(setting->second, ",").size()) : "rail";
  }
  return settings;
}

/// Other settings make another test where nearly all hosts ran it, or its hosts ran the main one too. Otherwise they
/// may be the fault.
std::vector<Trials> variants_of(const Trials& job) {
  std::map<Variables, Trials> by_settings;
  for (const Trial* trial : job) by_settings[comparable_settings(*trial->run)].push_back(trial);
  std::vector<Trials> all;
  all.reserve(by_settings.size());
  for (auto& [settings, variant] : by_settings) all.push_back(std::move(variant));
  std::ranges::stable_sort(all, std::greater{}, &Trials::size);
  const auto hosts_in = [](const Trials& trials) {
    std::set<std::string> hosts;
    for (const Trial* trial : trials) hosts.insert(trial->run->hosts.begin(), trial->run->hosts.end());
    return hosts;
  };
  const std::set<std::string> main_hosts = hosts_in(all.front());
  std::set<std::vector<std::string>> main_groups;
  for (const Trial* trial : all.front()) main_groups.insert(hosts_of(*trial->run));
  const auto repeats_group = [&](const Trial* trial) { return main_groups.contains(hosts_of(*trial->run)); };
  const auto has_only_main_hosts = [&](const Trial* trial) {
    return std::ranges::includes(main_hosts, hosts_of(*trial->run));
  };
  const auto enough = static_cast<std::size_t>(std::ceil(nearly_all * static_cast<double>(hosts_in(job).size())));
  std::vector<Trials> variants{all.front()};
  for (const Trials& variant : std::span{all}.subspan(1)) {
    // The partners of one odd host can be all the others.
    const bool is_apart = std::ranges::all_of(variant, repeats_group) ||
                          (hosts_in(variant).size() >= enough && std::ranges::any_of(variant, has_only_main_hosts));
    Trials& home = is_apart ? variants.emplace_back() : variants.front();
    home.insert(home.end(), variant.begin(), variant.end());
  }
  return variants;
}

std::vector<Bytes> sizes_to_judge(const Trials& trials) {
  Trials by_reach = trials;
  std::ranges::sort(by_reach, std::greater{}, [](const Trial* trial) { return trial->sizes.back(); });
  const auto place = static_cast<std::size_t>(share_that_reaches * static_cast<double>(trials.size()));
  const std::vector<Bytes>& sizes = by_reach[std::min(place, trials.size() - 1)]->sizes;
  return {sizes.begin() + static_cast<std::ptrdiff_t>(plateau_start(sizes)), sizes.end()};
}

/// Each trial's middle logarithm of its times over the job's usual ones. Empty for one that has none of the sizes.
std::vector<std::optional<double>> levels_of(const Trials& trials, std::span<const Bytes> sizes) {
  std::vector<std::vector<double>> residuals(trials.size());
  for (const Bytes size : sizes) {
    std::map<std::size_t, double> logs;
    std::vector<double> all;
    for (std::size_t index = 0; index < trials.size(); ++index) {
      if (const auto reading = trials[index]->at(size)) all.push_back(logs[index] = std::log(reading->time.value()));
    }
    const double usual = quantile(all, healthy_quantile);
    for (const auto& [index, value] : logs) residuals[index].push_back(value - usual);
  }
  std::vector<std::optional<double>> levels;
  levels.reserve(trials.size());
  for (auto& own : residuals) levels.push_back(own.empty() ? std::nullopt : std::optional{median(std::move(own))});
  return levels;
}

void score_job(const Trials& trials, int job, std::vector<Outing>& outings) {
  const std::vector<Bytes> sizes = sizes_to_judge(trials);
  const std::vector<std::optional<double>> levels = levels_of(trials, sizes);
  std::vector<double> sorted;
  for (const auto& level : levels) {
    if (level) sorted.push_back(*level);
  }
  std::ranges::sort(sorted);
  const double prior = noise_of(*trials.front()->run, sizes.back()).variance(sizes.size());
  // Among four or more, one run alone does not set the level.
  const auto start = static_cast<std::size_t>(healthy_quantile * static_cast<double>(sorted.size()));
  double healthy = sorted[std::max<std::size_t>(start, sorted.size() >= 4 ? 1 : 0)];
  double noise = std::sqrt(prior);
  double degrees = noise_degrees;
  for (int round = 0; round < refinements; ++round) {
    std::vector<double> fast{
        sorted.begin(),
        std::ranges::upper_bound(sorted, healthy + std::max(healthy_slowness, healthy_deviations * noise))};
    healthy = median(fast);
    for (double& level : fast) level -= healthy;
    const auto repeats = static_cast<double>(fast.size() - 1);
    degrees = noise_degrees + repeats;
    noise = std::sqrt((noise_degrees * prior + repeats * std::pow(robust_deviation(std::move(fast)), 2)) / degrees);
  }

  const auto place_of = [](const Trial* trial) { return std::pair{hosts_of(*trial->run), rail_of(*trial->run)}; };
  const bool has_peers =
      std::ranges::any_of(trials, [&](const Trial* trial) { return place_of(trial) != place_of(trials.front()); });
  for (std::size_t index = 0; index < trials.size(); ++index) {
    const Observation& run = *trials[index]->run;
    const std::optional<double> level = levels[index];
    outings.push_back({&run, trials[index], hosts_of(run), rail_of(run), job, level.value_or(healthy) - healthy, noise,
                       degrees, has_peers && level});
  }
}

}  // namespace

std::vector<Outing> survey_fleet(std::span<const Observation> runs, std::span<const Trial> trials) {
  Trials placed = pointers_to(trials);
  std::erase_if(placed, [](const Trial* trial) { return trial->run->hosts.empty(); });
  std::vector<Outing> outings;
  int jobs = 0;
  for (const Trials& job : sort_into_jobs(placed)) {
    for (const Trials& variant : variants_of(job)) score_job(variant, jobs++, outings);
  }
  // A run that died early may not know its ranks, so it joins a job by its test and its number of hosts.
  std::map<std::pair<std::optional<Collective>, std::size_t>, int> job_of;
  for (const Outing& outing : outings) job_of.try_emplace({outing.run->collective, outing.hosts.size()}, outing.job);
  for (const Observation& run : runs) {
    if (!is_failure(run.status) || run.hosts.empty()) continue;
    std::vector<std::string> hosts = hosts_of(run);
    const int job = job_of.try_emplace({run.collective, hosts.size()}, jobs).first->second;
    jobs = std::max(jobs, job + 1);
    outings.push_back({&run, nullptr, std::move(hosts), rail_of(run), job, HUGE_VAL});
  }
  return outings;
}

}  // namespace ringside
