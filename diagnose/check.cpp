#include "diagnose/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "calibrate/run_jobs.hpp"
#include "core/bands.hpp"
#include "core/percent.hpp"
#include "core/statistics.hpp"
#include "diagnose/damage.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/logs/debug_lines.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

RunCurve median_of(std::span<const RunCurve> curves) {
  std::map<double, std::vector<double>> times;
  for (const RunCurve& curve : curves) {
    for (std::size_t index = 0; index < curve.sizes.size(); ++index)
      times[curve.sizes[index].value()].push_back(curve.times[index].value());
  }
  RunCurve middle{curves.front().run, curves.front().datatype, curves.front().reduction};
  for (auto& [size, repeats] : times) {
    middle.sizes.emplace_back(size);
    middle.times.emplace_back(median(std::move(repeats)));
  }
  return middle;
}

class JobChecker {
 public:
  JobChecker(RunJob spec, std::span<const RunCurve> curves, Expectations& expectations, const Strictness& strictness,
             std::vector<Finding>& findings)
      : spec_{std::move(spec)},
        curves_{curves},
        median_{median_of(curves)},
        run_{*median_.run},
        expectations_{expectations},
        model_{expectations.of(spec_)},
        strictness_{strictness},
        findings_{findings} {}

  [[nodiscard]] CheckedJob check() && {
    const std::size_t earlier = findings_.size();
    job_.name = job_name(median_) + (run_.hosts.empty() ? "" : fmt::format(" ({})", abridged(hosts_of(run_), 2)));
    for (const RunCurve& curve : curves_) job_.runs.push_back(curve.run);
    job_.curves.assign(curves_.begin(), curves_.end());
    const std::size_t plateau = plateau_start(median_.sizes);
    for (std::size_t first = 0, end = 0; first < plateau; first = end) {
      while (end < plateau && band_of(median_.sizes[end]) == band_of(median_.sizes[first])) ++end;
      job_.bands.push_back(judge(median_, first, end, false));
    }
    job_.bands.push_back(plateau_of(median_));
    if (!report_impossible() && report_slow() != Verdict::fail) report_doubts();
    report_settings();
    job_.verdict = verdict_of(std::span{findings_}.subspan(earlier));
    return std::move(job_);
  }

 private:
  [[nodiscard]] CheckedBand plateau_of(const RunCurve& curve) const {
    return judge(curve, plateau_start(curve.sizes), curve.sizes.size(), true);
  }

  [[nodiscard]] CheckedBand judge(const RunCurve& curve, std::size_t first, std::size_t end, bool is_plateau) const {
    std::vector<CheckedBand> points;
    for (std::size_t index = first; index < end; ++index) {
      const Bytes size = curve.sizes[index];
      points.push_back(
          {curve.sizes[first], curve.sizes[end - 1], is_plateau, size, curve.times[index], model_.at(size)});
    }
    std::ranges::sort(points, {}, &CheckedBand::slowness);
    CheckedBand band = points[(points.size() - 1) / 2];
    band.tolerance = tolerance_of(model_.model(), band.expected, points.size(), is_plateau, strictness_.threshold);
    // A calibration has seen what this cluster does, whatever its scenario understates.
    const bool was_seen = band.expected.novelty < 1 && band.measured >= band.expected.low;
    band.is_impossible = !was_seen && model_.least_time(band.size) / band.measured > most_share_of_line_rate;
    return band;
  }

  Finding& add(Verdict verdict, const char* kind, std::string summary) {
    return findings_.emplace_back(Finding{verdict, kind, job_.name, std::move(summary)});
  }

  [[nodiscard]] std::string gap_text(const CheckedBand& band) const {
    const Prediction& expected = band.expected;
    if (regime_of(expected.timing) == Regime::latency) {
      return fmt::format("{} takes {:.3g} times as long as expected: {:.1f} us against {:.1f} ({:.1f} to {:.1f})",
                         size_range(band.first, band.last), std::exp(band.slowness()), in_microseconds(band.measured),
                         in_microseconds(expected.time()), in_microseconds(expected.low),
                         in_microseconds(expected.high));
    }
    const auto rate = [&](Seconds time) { return in_gigabytes_per_second(bus_bandwidth(run_, band.size, time)); };
    return fmt::format("{} runs at {} of the expected rate: busbw {:.4g} GB/s against {:.4g} ({:.4g} to {:.4g})",
                       size_range(band.first, band.last), percent(std::exp(-band.slowness())), rate(band.measured),
                       rate(expected.time()), rate(expected.high), rate(expected.low));
  }

  [[nodiscard]] std::vector<Cause> causes_of(const RunJob& spec, const CheckedBand& band) const {
    Symptom symptom{job_.runs, band.slowness(), measures_bandwidth(band.expected) && band.is_plateau};
    if (const CheckedBand& smallest = job_.bands.front(); band_of(smallest.size) == 0)
      symptom.small_slowness = smallest.slowness();
    expectations_.add_model_evidence(symptom, spec, band.size);
    return rank_causes(symptom);
  }

  bool report_impossible() {
    const auto band = std::ranges::find_if(job_.bands.rbegin(), job_.bands.rend(), &CheckedBand::is_impossible);
    if (band == job_.bands.rend()) return false;
    add(Verdict::inconclusive, "impossible",
        fmt::format(
            "{} is {:.3g} times faster than the links can physically carry, so the scenario or the test is wrong. "
            "Check the scenario's links and rates, the run's nodes, and that times are in microseconds",
            format_size(band->size), model_.least_time(band->size) / band->measured));
    return true;
  }

  Verdict report_slow() {
    const CheckedBand& worst = *std::ranges::max_element(job_.bands, {}, [](const CheckedBand& band) {
      return std::tuple{band.verdict(), band.is_plateau, band.slowness()};
    });
    if (worst.verdict() == Verdict::pass) return Verdict::pass;
    std::string summary = gap_text(worst);
    if (worst.verdict() == Verdict::inconclusive) {
      summary += expectations_.calibration() ? ". The gap is too small to be sure, so repeat the run"
                                             : ". The model alone cannot rule out that this is normal here; calibrate "
                                               "on hosts that are known to be good";
    }
    Verdict verdict = worst.verdict();
    if (const auto& calibration = expectations_.calibration(); calibration && calibration->is_outdated) {
      verdict = Verdict::inconclusive;
      summary = gap_text(worst) +
                ". The calibration was fitted to an earlier release's model, so it cannot settle this; run "
                "'predict-cli calibrate' again on the runs that it was made from";
    }
    const char* kind = worst.is_plateau ? "bandwidth" : "notch";
    add(verdict, measures_bandwidth(worst.expected) ? kind : "latency", std::move(summary)).causes =
        causes_of(spec_, worst);
    return verdict;
  }

  void report_doubts() {
    const CheckedBand& plateau = job_.bands.back();
    if (!plateau.tolerance.failure) {
      add(Verdict::inconclusive, "sizes",
          fmt::format("its sizes end at {}, where latency dominates, so bandwidth is not tested; measure larger sizes",
                      format_size(plateau.last)));
    }
    for (std::size_t index = median_.sizes.size(); index-- > 0 && plateau.verdict() == Verdict::pass;) {
      const CheckedBand alone = judge(median_, index, index + 1, false);
      if (alone.slowness() <= spike_limit(alone.expected)) continue;
      add(Verdict::inconclusive, "spike", gap_text(alone) + ", though the sizes around it pass; repeat it");
      break;
    }
    std::vector<std::string> slow;
    for (const RunCurve& curve : curves_) {
      if (curves_.size() > 1 && plateau_of(curve).verdict() == Verdict::fail) slow.push_back(run_name(*curve.run));
    }
    if (!slow.empty()) {
      add(Verdict::inconclusive, "intermittent",
          fmt::format("{} of {} launches would fail alone, though their median does not: {}", slow.size(),
                      curves_.size(), abridged(slow)));
    }
  }

  /// The model follows a run's own settings, so what those cost is judged apart.
  void report_settings() {
    const Scenario& scenario = expectations_.scenario();
    const std::vector<std::string> disabling = disabling_variables(run_);
    std::vector<std::string> faults;
    std::vector<std::string> choices;
    for (const auto& [name, value] : run_.env) {
      const EnvVariable* intended = scenario.asked.job.env.find(name);
      if (!spec_.env.contains(name) || (intended != nullptr && intended->value == value)) continue;
      const bool names_other_nics = intended != nullptr && name == "NCCL_IB_HCA";
      (names_other_nics || std::ranges::count(disabling, name) > 0 ? faults : choices).push_back(name);
    }
    const bool asked_for_sockets = model_.model().scenario().nccl.network == NetworkKind::tcp;
    if (shows_sockets(run_) && model_.model().reach() == Reach::network && !asked_for_sockets &&
        job_.bands.back().verdict() != Verdict::fail) {
      add(Verdict::fail, "transport",
          "NCCL's log shows TCP sockets between nodes, and the scenario has RDMA; check ibstat and the network plugin");
    }
    if (!report_cost(faults, true)) report_cost(choices, false);
  }

  bool report_cost(const std::vector<std::string>& variables, bool may_fail) {
    if (variables.empty()) return false;
    RunJob plain = spec_;
    for (const std::string& name : variables) {
      plain.env.erase(name);
      if (const EnvVariable* intended = expectations_.scenario().asked.job.env.find(name))
        plain.env[name] = intended->value;
    }
    CheckedBand band = job_.bands.back();
    const Seconds with_them = band.expected.time();
    try {
      Expectation& without = expectations_.of(plain);
      band.expected = without.at(band.size);
      band.tolerance = tolerance_of(without.model(), band.expected, 1, true, strictness_.threshold);
    } catch (const InputError&) {
      // The job cannot run without them.
      return false;
    }
    const double cost = std::log(with_them / band.expected.time());
    if (cost < least_noted_slowness_of_settings || band.slowness() < least_noted_slowness_of_settings) return false;
    const bool fails = may_fail && band.verdict() == Verdict::fail;
    Finding& finding = add(fails ? Verdict::fail : Verdict::pass, "settings",
                           fmt::format("compared with the model without the run's {}, {}. If that is intended, put "
                                       "it in the scenario's [job.env]",
                                       abridged(variables), gap_text(band)));
    if (fails) finding.causes = causes_of(plain, band);
    return true;
  }

  RunJob spec_;
  std::span<const RunCurve> curves_;
  RunCurve median_;
  const Observation& run_;
  Expectations& expectations_;
  Expectation& model_;
  const Strictness& strictness_;
  std::vector<Finding>& findings_;
  CheckedJob job_;
};

}  // namespace

CheckResult check(std::span<const Observation> runs, Expectations& expectations, const Strictness& strictness) {
  CheckResult result{.findings = damage_findings(runs)};
  // By the job apart from its hosts, then by the names of those.
  std::map<std::tuple<RunJob, std::vector<std::string>, std::vector<int>>, std::vector<RunCurve>> groups;
  std::map<std::pair<std::string, Verdict>, std::vector<std::string>> unjudged;
  for (RunCurve& curve : run_curves(runs)) {
    const Observation& run = *curve.run;
    try {
      RunJob spec = expectations.describe(curve);
      std::ignore = expectations.of(spec);
      std::vector<int> hosts = std::exchange(spec.hosts, {});
      groups[{std::move(spec), hosts_of(run), std::move(hosts)}].push_back(std::move(curve));
    } catch (const InputError& error) {
      const bool is_beside_the_point = run.ranks == 1 || (!run.collective && run.possible_collectives.empty());
      unjudged[{error.what(), is_beside_the_point ? Verdict::pass : Verdict::inconclusive}].push_back(run_name(run));
    }
  }
  for (const auto& [key, curves] : groups) {
    RunJob spec = std::get<0>(key);
    spec.hosts = std::get<2>(key);
    result.jobs.push_back(JobChecker{std::move(spec), curves, expectations, strictness, result.findings}.check());
  }
  for (const auto& [why, names] : unjudged) {
    result.findings.push_back(
        {why.second, "not_judged", "", fmt::format("{} is not judged, because {}", abridged(names), why.first)});
  }
  if (result.jobs.empty() && verdict_of(result.findings) == Verdict::pass)
    result.findings.push_back({Verdict::inconclusive, "empty", "", "no run measures a collective between ranks"});
  if (const auto& calibration = expectations.calibration(); calibration && !calibration->concerns.empty()) {
    result.findings.push_back(
        {Verdict::pass, "baseline", "",
         fmt::format("the calibration may come from a cluster that was already faulty ({}); check without it too",
                     calibration->concerns.front())});
  }
  return result;
}

}  // namespace ringside
