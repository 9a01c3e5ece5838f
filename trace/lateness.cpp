#include "trace/lateness.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/statistics.hpp"
#include "diagnose/noise.hpp"
#include "trace/stages.hpp"
#include "trace/thresholds.hpp"

namespace ringside {
namespace {

/// [rank of the stage][period]: how much longer its own work takes than the others', as a share of a step.
using OwnWork = std::vector<std::vector<double>>;

double lower_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

/// The steps that all ranks have, or else equal parts of each rank's calls.
class Periods {
 public:
  Periods(const TracedJob& job, std::span<const int> stage) {
    int end = std::numeric_limits<int>::max();
    std::ptrdiff_t parts = job.steps > 1 ? job.steps : periods_without_steps;
    for (const int index : stage) {
      const TracedRank& rank = job.ranks[index];
      first_step_ = std::max(first_step_, rank.first_step);
      end = std::min(end, rank.first_step + rank.steps);
      parts = std::min(parts, std::ssize(rank.calls));
    }
    are_steps_ = end - first_step_ >= 2;
    count_ = are_steps_ ? end - first_step_ : static_cast<int>(parts);
  }

  [[nodiscard]] int count() const { return count_; }
  /// What turns a period's total into that of a step.
  [[nodiscard]] double weight(double steps) const { return are_steps_ ? 1 : count_ / steps; }

  [[nodiscard]] std::optional<int> of(const TracedRank& rank, const TracedCall& call) const {
    if (call.step == no_index) return std::nullopt;
    if (!are_steps_) return static_cast<int>((&call - rank.calls.data()) * count_ / std::ssize(rank.calls));
    const int period = call.step - first_step_;
    return period >= 0 && period < count_ ? std::optional{period} : std::nullopt;
  }

 private:
  int first_step_ = 0;
  int count_ = 0;
  bool are_steps_ = false;
};

void subtract_median_rank(int periods, OwnWork& work) {
  for (int period = 0; period < periods; ++period) {
    std::vector<double> all;
    for (const std::vector<double>& rank : work) all.push_back(rank[period]);
    const double usual = lower_median(std::move(all));
    for (std::vector<double>& rank : work) rank[period] -= usual;
  }
}

/// Each call counts by how it differs from its like on the other ranks, so that a call which a trace lacks counts as 0.
OwnWork own_work_of(const TracedJob& job, const Matching& matching, std::span<const int> stage, Seconds step) {
  const Periods periods{job, stage};
  bool has_start_up = false;
  using Like = std::tuple<int, std::optional<Collective>, CallLibrary, int, Bytes>;
  const auto for_each_call = [&](auto visit) {
    for (std::size_t place = 0; place < stage.size(); ++place) {
      const TracedRank& rank = job.ranks[stage[place]];
      for (const TracedCall& call : rank.calls) {
        const MatchedCall& whole = matching.calls[call.match];
        const std::optional<int> period = periods.of(rank, call);
        has_start_up = has_start_up || (period == 0 && whole.is_start_up);
        if (!period || whole.is_start_up) continue;
        const bool has_one_size = whole.size_known == SizeKnown::exactly && whole.collective != Collective::alltoall;
        visit(place, *period,
              Like{*period, whole.collective, whole.library, job.groups[call.group].size,
                   has_one_size ? whole.size : Bytes{}},
              call.exposed * periods.weight(job.steps_of(rank)) / step);
      }
    }
  };
  std::map<Like, std::pair<double, double>> sums;
  for_each_call([&](std::size_t, int, const Like& like, double exposed) {
    auto& [sum, count] = sums[like];
    sum += exposed;
    ++count;
  });
  OwnWork work(stage.size(), std::vector<double>(periods.count()));
  for_each_call([&](std::size_t place, int period, const Like& like, double exposed) {
    const auto [sum, count] = sums[like];
    work[place][period] += sum / count - exposed;
  });
  subtract_median_rank(periods.count(), work);
  // Without its first call, that period may show nothing of a late rank.
  if (has_start_up && periods.count() > 2) {
    for (std::vector<double>& rank : work) rank.erase(rank.begin());
  }
  return work;
}

/// The variance that the changes from period to period give a rank's median.
double variance_by_chance(const OwnWork& work) {
  std::vector<double> changes;
  for (const std::vector<double>& rank : work) {
    for (std::size_t period = 1; period < rank.size(); ++period) changes.push_back(rank[period] - rank[period - 1]);
  }
  // A change has twice a period's variance, and a median pi / 2 times a mean's.
  return std::pow(robust_deviation(std::move(changes)), 2) / 2 * std::numbers::pi / 2 /
         static_cast<double>(work.front().size());
}

struct Outliers {
  std::size_t count = 0;
  double level = 0;    ///< of the others
  double noticed = 0;  ///< for a single one
};

/// The most of the last values, up to `most`, that lie above the others beyond their spread. Requires them sorted.
Outliers find_outliers(std::span<const double> values, std::size_t most, double least_variance, std::size_t tests) {
  Outliers found;
  double sum = 0;
  double squares = 0;
  for (std::size_t rest = 1; rest < values.size(); ++rest) {
    sum += values[rest - 1];
    squares += values[rest - 1] * values[rest - 1];
    const double level = sum / static_cast<double>(rest);
    const bool is_last = rest + 1 == values.size();
    if (values.size() - rest > most || (!is_last && values[rest] - level < least_lateness)) continue;
    const double freedom = ranks_behind_usual_spread + static_cast<double>(rest) - 1;
    const double usual =
        ranks_behind_usual_spread * std::max(least_variance, usual_spread_of_ranks * usual_spread_of_ranks);
    const double variance = std::max(least_variance, (usual + squares - sum * level) / freedom);
    const double limit =
        std::max(least_lateness, critical_t(freedom, straggler_false_alarms / static_cast<double>(tests)) *
                                     std::sqrt(variance * (1 + 1 / static_cast<double>(rest))));
    found.noticed = limit;
    if (values[rest] - level >= limit) return {values.size() - rest, level, limit};
  }
  return found;
}

void find_stragglers(const TracedJob& job, const Matching& matching, const Accounts& accounts,
                     std::span<const int> stage, bool is_one_stage, Lateness& lateness) {
  const std::size_t most = is_one_stage ? stage.size() / 2 : (stage.size() - 1) / 2;
  if (most == 0) return;
  const Seconds step = accounts.scale();
  const OwnWork work = own_work_of(job, matching, stage, step);
  if (work.front().size() < 2) return;
  std::vector<std::pair<double, int>> ranked;
  ranked.reserve(stage.size());
  for (std::size_t place = 0; place < stage.size(); ++place) {
    // One step does not show how steps vary, so a rank must be late throughout it.
    ranked.emplace_back(job.steps == 1 ? std::ranges::min(work[place]) : lower_median(work[place]), stage[place]);
  }
  std::ranges::sort(ranked);
  std::vector<double> values;
  std::vector<double> computes;
  for (const auto& [value, index] : ranked) {
    values.push_back(value);
    computes.push_back(accounts.ranks[index].compute.value());
  }
  const Outliers outliers = find_outliers(values, most, variance_by_chance(work), job.ranks.size());
  lateness.noticed = std::max(lateness.noticed.value_or(Seconds{}), step * outliers.noticed);
  computes.resize(computes.size() - outliers.count);
  const Seconds usual_compute{median(std::move(computes))};
  for (const auto& [value, index] : std::span{ranked}.last(outliers.count)) {
    lateness.stragglers.push_back(
        {index, step * (value - outliers.level), accounts.ranks[index].compute - usual_compute});
  }
}

std::optional<HeavyStage> find_heavy_stage(const TracedJob& job, const Accounts& accounts, const Stages& stages) {
  if (!stages.is_pipeline || stages.ranks.size() < 2) return std::nullopt;
  std::vector<double> work;
  for (const std::vector<int>& stage : stages.ranks) {
    std::vector<double> each;
    each.reserve(stage.size());
    for (const int index : stage) {
      const StepAccount& rank = accounts.ranks[index];
      each.push_back(job.has_compute() ? rank.compute.value() : -rank.exposed().value());
    }
    work.push_back(lower_median(std::move(each)));
  }
  const auto most = std::ranges::max_element(work);
  HeavyStage heavy{.excess = Seconds{*most - mean(work)}};
  for (const int index : stages.ranks[most - work.begin()]) heavy.ranks.push_back(job.ranks[index].rank);
  return heavy.excess >= accounts.scale() * least_noted_share ? std::optional{heavy} : std::nullopt;
}

}  // namespace

Lateness find_lateness(const TracedJob& job, const Matching& matching, const Accounts& accounts) {
  if (accounts.scale() <= Seconds{}) return {};
  const Stages stages = find_stages(job, matching);
  Lateness lateness{.heavy_stage = find_heavy_stage(job, accounts, stages)};
  for (const std::vector<int>& stage : stages.ranks)
    find_stragglers(job, matching, accounts, stage, stages.is_sure, lateness);
  std::ranges::stable_sort(lateness.stragglers, std::greater{}, &LateRank::lateness);
  return lateness;
}

}  // namespace ringside
