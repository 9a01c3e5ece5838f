#include <algorithm>
#include <sstream>

#include "api/bridge.hpp"
#include "cli/verdict_report.hpp"
#include "diagnose/check.hpp"
#include "diagnose/compare.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

constexpr EnumArray<Verdict, api::Verdict, 3> public_verdicts{
    {api::Verdict::pass, api::Verdict::inconclusive, api::Verdict::fail}};

Data read_paths(const api::Paths& paths, Warnings& warnings) {
  if (paths.empty()) throw InputError{{}, "name the measurements: a file or a folder"};
  std::istringstream no_input;
  return read_data(std::vector<std::string>(paths.begin(), paths.end()), {}, no_input, warnings);
}

api::Judgement judgement_of(std::vector<Finding> findings, std::initializer_list<const Data*> all,
                            const Warnings& warnings) {
  for (const Data* data : all) std::ranges::move(skipped_findings(*data), std::back_inserter(findings));
  std::ranges::stable_sort(findings, std::greater{}, &Finding::verdict);
  api::Judgement judgement{.verdict = public_verdicts[verdict_of(findings)], .warnings = warnings.messages()};
  for (const Finding& finding : findings)
    judgement.findings.push_back({public_verdicts[finding.verdict], finding.kind, finding.job, finding.summary});
  return judgement;
}

api::Run public_run(const Observation& run) {
  api::Run shown{.name = run_name(run),
                 .tool = run.tool,
                 .nodes = run.nodes,
                 .ranks = run.ranks,
                 .hosts = run.hosts,
                 .status = std::string{status_names[run.status]},
                 .problem = run.problem};
  if (run.collective) shown.collective = collective_names[*run.collective];
  for (const Point& point : run.points)
    shown.points.push_back({whole_bytes(point.size), api::Duration{point.time.value()}});
  return shown;
}

}  // namespace

api::Judgement check_paths(const Scenario& scenario, const std::optional<Calibration>& calibration,
                           const api::Paths& paths) {
  Warnings warnings;
  Expectations expectations{scenario, calibration, warnings};
  const Data data = read_paths(paths, warnings);
  return judgement_of(check(data.runs, expectations, {}).findings, {&data}, warnings);
}

api::Judgement api::compare(const Paths& before, const Paths& after) {
  return publicly([&] {
    Warnings warnings;
    const Data earlier = read_paths(before, warnings);
    const Data later = read_paths(after, warnings);
    return judgement_of(ringside::compare(earlier.runs, later.runs, {}, nullptr).findings, {&earlier, &later},
                        warnings);
  });
}

std::vector<api::Run> api::read_runs(const Paths& data) {
  return publicly([&] {
    Warnings warnings;
    std::vector<Run> runs;
    std::ranges::transform(read_paths(data, warnings).runs, std::back_inserter(runs), public_run);
    return runs;
  });
}

}  // namespace ringside
