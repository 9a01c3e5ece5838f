#include "tune/contests.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ringside {
namespace {

/// Its variables, with an algorithm that Ringside's worker forced as Open MPI's variables for it.
Variables variables_of(const Observation& run) {
  Variables variables = run.env;
  const Variables settings = settings_of(run);
  std::erase_if(variables, [&](const auto& each) { return !settings.contains(each.first); });
  const auto forced = settings.find("algorithm");
  const auto algorithm = forced != settings.end() ? algorithm_names.find(forced->second) : std::nullopt;
  if (algorithm && run.collective) variables.merge(variables_for({*algorithm}, *run.collective, Backend::mpi));
  for (const auto& [name, value] : variables) {
    if (contains(value, " NCCL_"))
      throw InputError{{run.source.source}, fmt::format("has {}={}; separate variables with ';'", name, value)};
  }
  return canonical(std::move(variables), run.collective.value_or(Collective::all_reduce));
}

Variables tuned_part(Variables variables) {
  std::erase_if(variables, [](const auto& each) { return !is_tuned_variable(each.first); });
  return variables;
}

Variables beyond(Variables variables, const Variables& base) {
  std::erase_if(variables, [&](const auto& each) {
    const auto same = base.find(each.first);
    return same != base.end() && same->second == each.second;
  });
  return variables;
}

/// All else in which two runs must agree to be compared.
using Circumstances = std::tuple<Datatype, Reduction, std::string, std::string, int, int, Pacing, bool, Variables>;
using BySetting = std::map<Variables, std::vector<RunCurve>>;

Circumstances circumstances_of(const RunCurve& curve) {
  const Observation& run = *curve.run;
  return {curve.datatype, curve.reduction,    run.nccl,        run.gpu, run.groups, run.gpus_per_thread.value_or(1),
          run.pacing,     run.device_buffers, run.test_options};
}

const Variables* default_among(const BySetting& variants, const Variables& intended, Collective collective) {
  const Variables* found = nullptr;
  const auto distance = [&](const Variables& each) {
    return std::pair{tuned_part(each) != tuned_part(canonical(intended, collective)), each.size()};
  };
  for (const auto& [variables, curves] : variants) {
    const ForcedChoice choice = choice_forced_by(variables, collective);
    const bool forces =
        choice.algorithm || choice.protocol || variables.contains("NCCL_ALGO") || variables.contains("NCCL_PROTO");
    if (distance(variables).first && forces) continue;
    if (found == nullptr || distance(variables) < distance(*found)) found = &variables;
  }
  return found;
}

void warn_about_hosts(const Contest& contest, const Contestant& other, Warnings& warnings) {
  const auto shares_hosts = [&](const RunCurve& launch) {
    return std::ranges::any_of(contest.usual,
                               [&](const RunCurve& usual) { return hosts_of(*usual.run) == hosts_of(*launch.run); });
  };
  if (std::ranges::any_of(other.launches, shares_hosts)) return;
  warnings.add(
      {job_name(other.launches.front())},
      assignments(other.setting) + " ran on other hosts than the default, so a slow host could pass for a gain");
}

std::optional<Contest> contest_of(const BySetting& variants, const Variables& intended, Contest contest,
                                  Warnings& warnings) {
  const Place place{job_name(variants.begin()->second.front())};
  const Variables* base = default_among(variants, intended, contest.collective);
  if (base == nullptr) {
    warnings.add(place, "has no run with the default, so nothing can be said to beat that; measure it too");
    return std::nullopt;
  }
  if (const Variables extra = beyond(tuned_part(*base), canonical(intended, contest.collective)); !extra.empty()) {
    warnings.add(place, fmt::format("its runs with {} are taken as the default, though [job.env] lacks that",
                                    assignments(extra)));
  }
  contest.usual = variants.at(*base);
  for (const auto& [variables, curves] : variants) {
    if (&variables == base) continue;
    Variables lacking = *base;
    for (const auto& each : variables) lacking.erase(each.first);
    if (!lacking.empty()) {
      warnings.add(place, fmt::format("the runs with {} lack the default's {}, and are left out",
                                      assignments(variables), assignments(lacking)));
      continue;
    }
    warn_about_hosts(contest, contest.others.emplace_back(Contestant{beyond(variables, *base), curves}), warnings);
  }
  return contest;
}

/// What a failed run has that the default of a like run has not.
Variables failed_setting(const Observation& run, std::span<const Contest> contests, const Variables& intended) {
  Variables setting = beyond(variables_of(run), intended);
  for (const Contest& contest : contests) {
    if (contest.backend == run.backend) setting = beyond(std::move(setting), variables_of(*contest.usual.front().run));
  }
  return setting;
}

}  // namespace

std::string failure_of(const Variables& setting, Collective collective, std::span<const FailedSetting> failed) {
  const auto lowered = [](Variables variables) {
    for (auto& [name, value] : variables) value = lower_case(value);
    return variables;
  };
  const Variables own = lowered(setting);
  for (const auto& [variables, run] : failed) {
    const bool applies = run->status >= Status::crashed || run->collective.value_or(collective) == collective;
    const Variables other = lowered(variables);
    if (applies && !other.empty() && (std::ranges::includes(own, other) || std::ranges::includes(other, own)))
      return std::string{status_names[run->status]};
  }
  return "";
}

Contests contests_in(std::span<const Observation> runs, const Variables& intended, Warnings& warnings) {
  std::map<std::tuple<Backend, Collective, int, int>, std::map<Circumstances, BySetting>> jobs;
  for (RunCurve& curve : run_curves(runs)) {
    const Observation& run = *curve.run;
    if (!run.collective || !run.ranks || !run.nodes || run.is_rail_test()) {
      warnings.add(
          {run.source.source},
          "is left out, since its collective, ranks or nodes are not known; give --collective, --np and --nodes");
    } else if (run.ranks > 1) {
      jobs[{run.backend, *run.collective, *run.nodes, *run.ranks}][circumstances_of(curve)][variables_of(run)]
          .push_back(std::move(curve));
    }
  }
  Contests found;
  for (const auto& [job, kinds] : jobs) {
    // A tuner is not told these circumstances, so the kind of run with the most settings stands for all.
    const BySetting& richest =
        std::ranges::max_element(kinds, {}, [](const auto& each) { return each.second.size(); })->second;
    const auto [backend, collective, nodes, ranks] = job;
    for (const auto& [circumstances, variants] : kinds) {
      const Contest blank{backend, collective, nodes, ranks, {}, {}, &variants != &richest};
      if (auto contest = contest_of(variants, intended, blank, warnings)) found.all.push_back(std::move(*contest));
    }
  }
  for (const Observation& run : runs) {
    if (run.status >= Status::failed && run.status != Status::no_mpi)
      found.failed.push_back({failed_setting(run, found.all, intended), &run});
  }
  for (Contest& contest : found.all) {
    for (Contestant& other : contest.others)
      other.failure = failure_of(other.setting, contest.collective, found.failed);
  }
  return found;
}

}  // namespace ringside
