#include <fmt/core.h>

#include <algorithm>

#include "core/percent.hpp"
#include "core/rounded.hpp"
#include "report/heading.hpp"
#include "report/pages/pages.hpp"
#include "report/pages/sweep_gallery.hpp"
#include "report/prediction_table.hpp"

namespace ringside {
namespace {

std::string largest_size_words(const Job& job, Collective collective, const Prediction& largest) {
  const auto rate = [&](Seconds time) {
    return rounded(in_gigabytes_per_second(bus_bandwidth(collective, largest.size, time, job.ranks())));
  };
  return fmt::format("should reach a bus bandwidth of {} GB/s at {}, and likely between {} and {}",
                     rate(largest.time()), format_size(largest.size), rate(largest.high), rate(largest.low));
}

}  // namespace

Page prediction_page(const JobModel& model, std::span<const CollectiveSweep> sweeps) {
  const Job& job = model.scenario().job;
  Page page{
      .title = "Collective performance", .badge = "Predicted, not measured", .conditions = describe_conditions(model)};
  for (const CollectiveSweep& sweep : sweeps) {
    const std::string name{collective_names[sweep.collective]};
    const auto [smallest, largest] = std::ranges::minmax(sweep.predictions, {}, &Prediction::size);
    const std::string words = largest_size_words(job, sweep.collective, largest);
    if (page.conclusion.empty()) {
      page.conclusion =
          fmt::format("On {} of {}, {} {}.", counted(job.ranks(), "rank"), counted(job.nodes, "node"), name, words);
    }
    const std::string limit = (largest.timing.bottleneck == Bottleneck::link ? "the link " : "") +
                              bottleneck_of(largest, model.scenario().topology());
    page.statements.push_back(
        {name, fmt::format("{}The limit at {} is {}. A call of {} takes {} µs.",
                           page.statements.empty() ? "" : "It " + words + ". ", format_size(largest.size), limit,
                           format_size(smallest.size), rounded(in_microseconds(smallest.time())))});
    page.galleries.push_back(sweep_gallery(name, job, sweep.collective, sweep.predictions));
  }
  page.statements.push_back({"How sure", model.scenario().calibration
                                             ? "The model is calibrated on measurements. Its ranges are meant to hold "
                                               "nine times in ten, and widen away from those."
                                             : "This comes from the description of the hardware alone. The ranges are "
                                               "meant to hold nine times in ten; a calibration narrows them."});
  return page;
}

void draw_check(const CheckResult& checked, Expectations& expectations, Page& page) {
  std::vector<const CheckedJob*> jobs;
  jobs.reserve(checked.jobs.size());
  for (const CheckedJob& job : checked.jobs) jobs.push_back(&job);
  std::ranges::stable_sort(jobs, std::greater{}, &CheckedJob::verdict);
  for (const CheckedJob* job : std::span{jobs}.first(std::min(jobs.size(), most_galleries))) {
    page.galleries.push_back(
        sweep_gallery(fmt::format("{}: {}", job->name, verdict_names[job->verdict]), job->curves, expectations));
  }
  if (!jobs.empty() && page.statements.empty()) {
    const CheckedJob& job =
        **std::ranges::max_element(jobs, {}, [](const CheckedJob* each) { return each->bands.back().slowness(); });
    page.statements.push_back(
        {jobs.size() > 1 ? "Slowest" : "Measured",
         fmt::format("{} runs at {} of the expected rate at its largest sizes, which is within the model's tolerance.",
                     job.name, percent(std::exp(-job.bands.back().slowness())))});
  }
  note_jobs_not_drawn(jobs.size(), page);
}

void draw_calibration(const Scenario& scenario, Calibration calibration, std::span<const Observation> runs,
                      Page& page) {
  for (MeasuredJob& job : calibration.jobs) job.correction.clear();
  Expectations expectations{scenario, std::move(calibration)};
  std::map<RunJob, std::vector<RunCurve>> jobs;
  for (const RunCurve& curve : run_curves(runs)) {
    try {
      const RunJob spec = expectations.describe(curve);
      std::ignore = expectations.of(spec);
      jobs[spec].push_back(curve);
    } catch (const InputError&) {
      // It stands among the runs left out.
      continue;
    }
  }
  std::size_t drawn = 0;
  for (const auto& [spec, curves] : jobs) {
    if (drawn++ < most_galleries)
      page.galleries.push_back(sweep_gallery(job_name(curves.front()), curves, expectations));
  }
  note_jobs_not_drawn(jobs.size(), page);
}

}  // namespace ringside
