#include "library/bridge.hpp"

#include <algorithm>

#include "measure/runs_table.hpp"
#include "report/prediction_table.hpp"

namespace ringside {
namespace {

constexpr EnumArray<Verdict, api::Verdict, 3> public_verdicts{
    {api::Verdict::pass, api::Verdict::inconclusive, api::Verdict::fail}};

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

api::Prediction public_prediction(const Scenario& scenario, Collective collective, const Prediction& prediction) {
  const Job& job = scenario.job;
  const Bytes size = prediction.size;
  const Seconds time = prediction.time();
  return {.collective = std::string{collective_names[collective]},
          .size_bytes = whole_bytes(size),
          .time = api::Duration{time.value()},
          .low = api::Duration{prediction.low.value()},
          .high = api::Duration{prediction.high.value()},
          .algbw_bytes_per_second = algorithm_bandwidth(collective, size, time, job.ranks()).value(),
          .busbw_bytes_per_second = bus_bandwidth(collective, size, time, job.ranks()).value(),
          .algorithm = algorithm_of(prediction),
          .protocol = protocol_of(prediction, job),
          .bottleneck = bottleneck_of(prediction, scenario.topology())};
}

std::optional<api::Verdict> public_verdict(PartVerdict verdict) {
  return verdict ? std::optional{public_verdicts[*verdict]} : std::nullopt;
}

api::Judgement public_judgement(std::span<const Finding> findings, const Warnings& warnings) {
  api::Judgement judgement{.verdict = public_verdicts[verdict_of(findings)], .warnings = warnings.messages()};
  for (const Finding& finding : findings)
    judgement.findings.push_back({public_verdicts[finding.verdict], finding.kind, finding.job, finding.summary});
  return judgement;
}

std::vector<api::Run> public_runs(std::span<const Observation> runs) {
  std::vector<api::Run> all;
  std::ranges::transform(runs, std::back_inserter(all), public_run);
  return all;
}

}  // namespace ringside
