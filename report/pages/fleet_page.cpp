#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <ranges>

#include "core/statistics.hpp"
#include "report/pages/pages.hpp"
#include "report/pages/sweep_gallery.hpp"

namespace ringside {
namespace {

/// More names than this cannot be read along an axis.
constexpr std::size_t most_hosts_in_map = 48;

double share_of(const HostRunScore& score) { return std::exp(-score.slowness); }

/// Those of the slowest launches, in the order of their names.
std::vector<std::string> hosts_to_map(std::span<const HostRunScore> scores) {
  std::set<std::string> hosts;
  for (const HostRunScore& score : scores) {
    if (score.hosts.size() <= 2 && hosts.size() + 1 < most_hosts_in_map)
      hosts.insert(score.hosts.begin(), score.hosts.end());
  }
  return {hosts.begin(), hosts.end()};
}

/// Requires the slowest outings first.
HeatMap heat_map(std::span<const HostRunScore> scores) {
  HeatMap map{"Host",
              "Host",
              "%",
              {{95, "95% or more"},
               {90, "90 to 95%"},
               {75, "75 to 90%"},
               {50, "50 to 75%"},
               {DBL_MIN, "under 50%"},
               {0, "failed"}}};
  map.rows = map.columns = hosts_to_map(scores);
  std::set<std::pair<std::size_t, std::size_t>> taken;
  const auto index_of = [&](const std::string& host) -> std::size_t {
    return std::ranges::find(map.rows, host) - map.rows.begin();
  };
  for (const HostRunScore& score : scores) {
    const std::size_t first = index_of(score.hosts.front());
    const std::size_t second = index_of(score.hosts.back());
    if (score.hosts.size() > 2 || std::max(first, second) == map.rows.size() || !taken.emplace(first, second).second)
      continue;
    map.tiles.push_back({first, second, 100 * share_of(score)});
    if (first != second) map.tiles.push_back({second, first, 100 * share_of(score)});
  }
  return map;
}

Plot host_plot(std::span<const HostRunScore> scores, const std::set<std::string>& suspected,
               const char* suspects_name) {
  std::map<std::string, std::vector<double>> shares;
  for (const HostRunScore& score : scores) {
    for (const std::string& host : score.hosts) shares[host].push_back(share_of(score));
  }
  std::vector<std::pair<double, std::string>> ranked;
  ranked.reserve(shares.size());
  for (auto& [host, each] : shares) ranked.emplace_back(median(std::move(each)), host);
  std::ranges::sort(ranked);
  Plot plot{{"Hosts, from the slowest (rank)"},
            {"Rate (% of the healthy one)", Axis::Scale::from_zero},
            {{"other hosts", Trace::Source::measured, Trace::Colour::grey, false},
             {suspects_name, Trace::Source::measured, Trace::Colour::vermilion, false}}};
  double rank = 0;
  for (const auto& [share, host] : ranked)
    plot.traces[suspected.count(host)].dots.push_back({++rank, 100 * share, host});
  std::erase_if(plot.traces, [](const Trace& trace) { return trace.dots.empty(); });
  return plot;
}

void draw_hosts(std::vector<HostRunScore> scores, std::size_t tested, const std::set<std::string>& suspected,
                const char* suspects_name, Page& page) {
  // Without peers, a launch would be its own yardstick and look healthy.
  std::erase_if(scores, [](const HostRunScore& score) { return !score.has_peers && score.curve != nullptr; });
  if (scores.empty()) return;
  std::ranges::stable_sort(scores, std::greater{}, &HostRunScore::slowness);
  if (HeatMap map = heat_map(scores); !map.tiles.empty()) {
    std::string caption =
        "Each tile is the slowest launch on those two hosts, or on one alone. White pairs were not tested.";
    if (map.rows.size() < tested) {
      caption += fmt::format(" These are the {} hosts of the slowest launches, out of {}.", map.rows.size(), tested);
    }
    page.galleries.push_back(
        {"Host pairs", caption, {{"Measured rate, as a share of the healthy one", std::move(map)}}});
  }
  page.galleries.push_back(
      {"Hosts",
       "",
       {{"The median launch of each host; a failed launch counts as 0", host_plot(scores, suspected, suspects_name)}}});
}

}  // namespace

void draw_fleet(std::span<const Observation> runs, const Location& location, Page& page) {
  std::vector<std::string> suspects;
  std::set<std::string> suspected;
  for (const LocatedSuspect& suspect : location.suspects) {
    suspects.push_back(suspect.part.text());
    suspected.insert(suspect.part.hosts.begin(), suspect.part.hosts.end());
  }
  if (!suspects.empty()) page.conclusion += fmt::format(" Look first at {}.", abridged(suspects, 2));
  const std::vector<RunCurve> curves = run_curves(runs);
  draw_hosts(score_host_runs(runs, curves), location.tested.size(), suspected, "hosts of a suspect", page);
}

void draw_fleet(const Acceptance& acceptance, Page& page) {
  std::set<std::string> failed;
  for (const auto& [host, trials] : acceptance.attribution.faults) failed.insert(host);
  draw_hosts(acceptance.fleet.scores, acceptance.attribution.trials_of.size(), failed, "failed hosts", page);
}

}  // namespace ringside
