#include "diagnose/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "calibrate/run_jobs.hpp"
#include "core/bands.hpp"
#include "core/percent.hpp"
#include "core/statistics.hpp"
#include "diagnose/damage.hpp"
#include "diagnose/impossible.hpp"
#include "diagnose/in_place.hpp"
#include "diagnose/noise.hpp"
#include "diagnose/rails.hpp"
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

/// What all jobs of one `check` share.
struct CheckRules {
  const Strictness& strictness;
  std::span<const std::string> intended;
  double false_alarms_of_job = 0;
  std::map<std::pair<double, double>, double> critical_t;
};

class JobChecker {
 public:
  JobChecker(RunJob spec, std::span<const RunCurve> curves, Expectations& expectations, CheckRules& rules,
             std::vector<Finding>& findings)
      : spec_{std::move(spec)},
        curves_{curves},
        median_{median_of(curves)},
        run_{*median_.run},
        expectations_{expectations},
        model_{expectations.of(spec_)},
        rules_{rules},
        findings_{findings} {}

  [[nodiscard]] CheckedJob check() && {
    job_.name = job_name(median_) + (run_.hosts.empty() ? "" : fmt::format(" ({})", abridged(hosts_of(run_), 2)));
    for (const RunCurve& curve : curves_) job_.runs.push_back(curve.run);
    job_.curves.assign(curves_.begin(), curves_.end());
    job_.reach = model_.model().reach();
    if (run_.status != Status::ok) job_.name += ", cut short";
    const std::size_t plateau = plateau_start(median_.sizes);
    for (std::size_t first = 0, end = 0; first < plateau; first = end) {
      while (end < plateau && band_of(median_.sizes[end]) == band_of(median_.sizes[first])) ++end;
      job_.bands.push_back(judge(median_, first, end, false));
    }
    job_.bands.push_back(plateau_of(median_));
    for (const RunCurve& curve : curves_)
      job_.plateau_verdicts.push_back((curves_.size() > 1 ? plateau_of(curve) : job_.bands.back()).verdict());
    if (!report_impossible() && report_slow() != Verdict::fail) report_doubts();
    report_settings();
    report_in_place(verdict_of(findings_));
    job_.verdict = verdict_of(findings_);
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
    band.tolerance =
        tolerance_of(model_.model(), band.expected, {points.size(), is_plateau, noise_limit(band, points.size())},
                     rules_.strictness.threshold);
    band.is_impossible = is_beyond_links(model_, band.size, band.measured);
    return band;
  }

  /// A calibration may rest on one launch, and so may this job. So the noise is the one assumed of any launch, plus the
  /// scatter of the batches within these launches, where Ringside's workers recorded it.
  [[nodiscard]] double noise_limit(const CheckedBand& band, std::size_t sizes) const {
    if (!expectations_.calibration()) return 0;
    std::vector<double> scatters;
    for (const RunCurve& curve : curves_) {
      for (const Point* point : curve.points) {
        if (point->batches && point->size >= band.first && point->size <= band.last)
          scatters.push_back(std::log(point->time / std::min(point->time, point->batches->fastest)));
      }
    }
    const auto launches = static_cast<double>(curves_.size());
    const double share =
        band.is_plateau ? false_alarm_share_of_plateau : (1 - false_alarm_share_of_plateau) / band_starts.size();
    const auto [entry, is_new] =
        rules_.critical_t.try_emplace({noise_prior_repeats + launches - 1, share * rules_.false_alarms_of_job});
    if (is_new) entry->second = critical_t(entry->first.first, entry->first.second);
    return entry->second * std::sqrt(noise_prior(run_, band.size).variance(sizes) * (1 + 1 / launches)) +
           (scatters.empty() ? 0 : std::ranges::max(scatters));
  }

  Finding& add(Verdict verdict, const char* kind, std::string summary, double slowness = 0) {
    return findings_.emplace_back(Finding{verdict, kind, job_.name, std::move(summary), {}, hosts_of(run_), slowness});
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

  [[nodiscard]] std::vector<Cause> causes_of(const RunJob& spec, const CheckedBand& band,
                                             const std::vector<std::string>& strays = {}) const {
    Symptom symptom{.runs = job_.runs,
                    .slowness = band.slowness(),
                    .at_large_sizes = measures_bandwidth(band.expected) && band.is_plateau,
                    .strays = strays};
    // A limit on the channels is a suspect even where the model finds a way round it.
    for (const auto& [name, value] : run_.env) {
      if (name.starts_with("NCCL_MAX_") && expectations_.scenario().asked.job.env.find(name) == nullptr)
        symptom.strays.push_back(name);
    }
    if (const CheckedBand& smallest = job_.bands.front(); band_of(smallest.size) == 0)
      symptom.small_slowness = smallest.slowness();
    expectations_.add_model_evidence(symptom, spec, band.size);
    return rank_causes(symptom);
  }

  bool report_impossible() {
    const auto band = std::ranges::find_if(job_.bands.rbegin(), job_.bands.rend(), &CheckedBand::is_impossible);
    if (band == job_.bands.rend()) return false;
    add(Verdict::inconclusive, "impossible", impossible_text(model_, band->size, band->measured));
    return true;
  }

  Verdict report_slow() {
    const CheckedBand& worst = *std::ranges::max_element(job_.bands, {}, [](const CheckedBand& band) {
      return std::tuple{band.verdict(), band.is_plateau, band.slowness()};
    });
    return worst.verdict() == Verdict::pass ? Verdict::pass : report_band(worst, "");
  }

  /// The measurement that would turn a doubt into a verdict.
  [[nodiscard]] static std::string what_would_settle(const CheckedBand& band) {
    if (band.expected.novelty < calibrated_novelty_limit)
      return "Launches can differ by that much, so it may be noise; three more, on idle hosts, would tell";
    if (band.is_plateau && band.last < least_size_at_peak_bandwidth)
      return "The model is unsure at such sizes; measure up to 1 GiB, or calibrate on hosts that are known to be good";
    return "Some healthy clusters are this far from the model. To settle it, run the same test on hosts that are known "
           "to be good and give both to 'predict-cli compare', or on pairs of hosts for 'predict-cli locate'";
  }

  Verdict report_band(const CheckedBand& worst, const std::string& lead) {
    std::string summary = lead + gap_text(worst);
    if (worst.verdict() == Verdict::inconclusive) summary += ". " + what_would_settle(worst);
    Verdict verdict = worst.verdict();
    if (const auto& calibration = expectations_.calibration(); calibration && calibration->is_outdated) {
      verdict = Verdict::inconclusive;
      summary = lead + gap_text(worst) +
                ". The calibration was fitted to an earlier release's model, so it cannot settle this; run "
                "'predict-cli calibrate' again on the runs that it was made from";
    }
    const char* kind = worst.is_plateau ? "bandwidth" : "notch";
    add(verdict, measures_bandwidth(worst.expected) ? kind : "latency", std::move(summary), worst.slowness()).causes =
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
    for (std::size_t index = 0; index < curves_.size() && curves_.size() > 1; ++index) {
      if (job_.plateau_verdicts[index] == Verdict::fail) slow.push_back(run_name(*curves_[index].run));
    }
    if (!slow.empty()) {
      add(Verdict::inconclusive, "intermittent",
          fmt::format("{} of {} launches would fail alone, though their median does not: {}", slow.size(),
                      curves_.size(), abridged(slow)));
    }
  }

  /// The model is the same for both, which does not hold for MPI's libraries.
  void report_in_place(Verdict so_far) {
    if (run_.backend != Backend::nccl || !differ_in_place(curves_)) return;
    const CheckedBand plateau = plateau_of(median_of(in_place_curves(curves_)));
    const bool is_slower = plateau.slowness() > job_.bands.back().slowness() + least_noted_slowness_of_in_place;
    if (is_slower && !plateau.is_impossible && plateau.verdict() > so_far) report_band(plateau, "in place, ");
  }

  /// The model follows a run's own settings, so what those cost is judged apart.
  void report_settings() {
    const Scenario& scenario = expectations_.scenario();
    std::vector<std::string> faults;
    std::vector<std::string> choices;
    for (const auto& [name, value] : run_.env) {
      const EnvVariable* intended = scenario.asked.job.env.find(name);
      if (!spec_.env.contains(name) || (intended != nullptr && intended->value == value)) continue;
      // These levels allow more than NCCL's default does.
      const bool opens_paths =
          name.ends_with("_LEVEL") && contains(" phb sys 3 4 5 ", " " + normalized_name(value) + " ");
      const bool is_stray = can_limit_hardware(name) && !opens_paths && std::ranges::count(rules_.intended, name) == 0;
      (is_stray ? faults : choices).push_back(name);
    }
    const bool asked_for_sockets = model_.model().scenario().nccl.network == NetworkKind::tcp;
    if (shows_sockets(run_) && model_.model().reach() == Reach::network && !asked_for_sockets &&
        job_.bands.back().verdict() != Verdict::fail) {
      add(Verdict::fail, "transport",
          "NCCL's log shows TCP sockets between nodes, and the scenario has RDMA; check ibstat and the network plugin")
          .causes = {
          cause_of(Fault::sockets, CauseEvidence::seen, evidence_in_log(run_, Fault::sockets).seen, run_.backend)};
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
      band.tolerance = tolerance_of(without.model(), band.expected, {}, rules_.strictness.threshold);
    } catch (const InputError&) {
      // The job cannot run without them.
      return false;
    }
    const double cost = std::log(with_them / band.expected.time());
    if (cost < least_noted_slowness_of_settings || band.slowness() < least_noted_slowness_of_settings) return false;
    // The variable and the model explain the loss, so a gap that alone would be in doubt is not.
    Verdict verdict =
        may_fail && !band.is_impossible && band.verdict() != Verdict::pass ? Verdict::fail : Verdict::pass;
    if (const auto failed = std::ranges::find(findings_, Verdict::fail, &Finding::verdict); failed != findings_.end()) {
      if (verdict == Verdict::fail) failed->causes = causes_of(plain, band, variables);
      verdict = Verdict::pass;
    }
    Finding& finding = add(verdict, "settings",
                           fmt::format("compared with the model without the run's {}, {}. If that is intended, put "
                                       "it in the scenario's [job.env]",
                                       abridged(variables), gap_text(band)),
                           band.slowness());
    if (verdict != Verdict::pass) finding.causes = causes_of(plain, band, variables);
    return true;
  }

  RunJob spec_;
  std::span<const RunCurve> curves_;
  RunCurve median_;
  const Observation& run_;
  Expectations& expectations_;
  Expectation& model_;
  CheckRules& rules_;
  std::vector<Finding>& findings_;  ///< of this job alone
  CheckedJob job_;
};

void record_verdict(const CheckedJob& job, std::span<const Finding> findings, CheckResult& result) {
  const CheckedBand& plateau = job.bands.back();
  const Bandwidth expected = bus_bandwidth(*job.runs.front(), plateau.size, plateau.expected.time());
  RunVerdict verdict{job.verdict, plateau.slowness(), expected, expected * std::exp(-plateau.tolerance.doubt)};
  if (job.verdict != Verdict::pass) {
    verdict.objection = std::make_shared<const Finding>(*std::ranges::max_element(
        findings, {}, [](const Finding& finding) { return std::pair{finding.verdict, !finding.causes.empty()}; }));
  }
  const auto is_of_plateau = [](const Finding& finding) {
    return finding.verdict == Verdict::pass || finding.kind == "bandwidth" || finding.kind == "intermittent";
  };
  const bool only_plateaus_count = job.runs.size() > 1 && job.verdict != Verdict::pass &&
                                   std::ranges::all_of(findings, is_of_plateau) &&
                                   std::ranges::max(job.plateau_verdicts) >= job.verdict;
  for (std::size_t index = 0; index < job.runs.size(); ++index) {
    verdict.own_verdict = only_plateaus_count ? job.plateau_verdicts[index] : job.verdict;
    if (RunVerdict& kept = result.of_run[job.runs[index]]; verdict.verdict >= kept.verdict) kept = verdict;
  }
}

}  // namespace

CheckResult check(std::span<const Observation> runs, Expectations& expectations, const Strictness& strictness,
                  std::span<const std::string> intended) {
  CheckResult result{.findings = damage_findings(runs)};
  // By the job apart from its hosts, then by the names of those.
  std::map<std::tuple<RunJob, std::vector<std::string>, std::vector<int>, Variables, Status>, std::vector<RunCurve>>
      groups;
  std::map<std::pair<std::string, Verdict>, std::vector<std::string>> unjudged;
  std::vector<RunCurve> all = run_curves(runs);
  // A job is often cancelled because it is slow, so the rows that it has can fail it.
  std::ranges::move(run_curves(runs, Status::truncated), std::back_inserter(all));
  for (RunCurve& curve : all) {
    const Observation& run = *curve.run;
    try {
      if (run.is_rail_test()) {
        if (run.status == Status::ok) check_rail(curve, expectations.scenario().cluster(), strictness, result);
        continue;
      }
      RunJob spec = expectations.describe(curve);
      std::ignore = expectations.of(spec);
      std::vector<int> hosts = std::exchange(spec.hosts, {});
      groups[{std::move(spec), hosts_of(run), std::move(hosts), run.test_options, run.status}].push_back(
          std::move(curve));
    } catch (const InputError& error) {
      if (run.status != Status::ok) continue;
      const bool is_beside_the_point = run.ranks == 1 || (!run.collective && run.possible_collectives.empty());
      unjudged[{error.what(), is_beside_the_point ? Verdict::pass : Verdict::inconclusive}].push_back(run_name(run));
    }
  }
  CheckRules rules{strictness, intended,
                   strictness.false_alarms / static_cast<double>(std::max<std::size_t>(1, groups.size()))};
  for (const auto& [key, curves] : groups) {
    RunJob spec = std::get<0>(key);
    spec.hosts = std::get<2>(key);
    std::vector<Finding> findings;
    CheckedJob job = JobChecker{std::move(spec), curves, expectations, rules, findings}.check();
    if (std::get<Status>(key) != Status::ok && job.verdict != Verdict::fail) continue;
    record_verdict(job, findings, result);
    result.jobs.push_back(std::move(job));
    std::ranges::move(findings, std::back_inserter(result.findings));
  }
  for (const auto& [why, names] : unjudged) {
    result.findings.push_back(
        {why.second, "not_judged", "", fmt::format("{} is not judged, because {}", abridged(names), why.first)});
  }
  if (result.of_run.empty() && verdict_of(result.findings) == Verdict::pass)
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
