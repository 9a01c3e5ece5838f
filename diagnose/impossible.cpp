#include "diagnose/impossible.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "calibrate/run_jobs.hpp"
#include "diagnose/thresholds.hpp"
#include "measure/runs_table.hpp"

namespace ringside {

bool is_beyond_links(Expectation& model, Bytes size, Seconds time) {
  return model.least_time(size) / time > most_share_of_line_rate;
}

std::string impossible_text(Expectation& model, Bytes size, Seconds time) {
  return fmt::format(
      "{} is {:.3g} times faster than the links can physically carry, so the scenario or the test is wrong. "
      "Check the scenario's links and rates, the run's nodes, and that times are in microseconds",
      format_size(size), model.least_time(size) / time);
}

std::vector<Finding> impossible_speeds(std::span<const Observation> runs, Expectations& expectations) {
  std::map<std::string, Finding> by_job;
  for (const RunCurve& curve : run_curves(runs)) {
    try {
      Expectation& model = expectations.of(expectations.describe(curve));
      const Bytes size = curve.sizes.back();
      if (!is_beyond_links(model, size, curve.times.back())) continue;
      by_job.try_emplace(job_name(curve), Finding{Verdict::inconclusive, "impossible", job_name(curve),
                                                  fmt::format("in {}, {}", run_name(*curve.run),
                                                              impossible_text(model, size, curve.times.back()))});
    } catch (const InputError&) {
      // The scenario says nothing of such a job.
      continue;
    }
  }
  std::vector<Finding> findings;
  findings.reserve(by_job.size());
  for (auto& [job, finding] : by_job) findings.push_back(std::move(finding));
  return findings;
}

std::vector<Finding> impossible_speeds(std::span<const Observation> runs, const GpuCatalog& presets) {
  std::map<std::string_view, const GpuPreset*> by_name;
  for (const Observation& run : runs) {
    const std::optional<Collective> collective = run.collective;
    if (!collective) continue;
    const double leeway = is_rooted(*collective) ? rooted_collective_leeway : 1;
    if (run.gpu.empty() || run.points.empty() || run.ranks < 2 || run.status != Status::ok) continue;
    if (!by_name.contains(run.gpu)) by_name[run.gpu] = presets.find(run.gpu);
    const GpuPreset* gpu = by_name[run.gpu];
    if (gpu == nullptr) continue;
    // With reduction in the switches, busbw counts each byte up to twice.
    const Bandwidth most =
        2 * (gpu->link_rate * gpu->links + gpu->c2c_rate + pcie_line_rate(gpu->pcie_gen, full_pcie_width));
    const Point& last = run.points.back();
    const Bandwidth rate = bus_bandwidth(run, last.size, last.time);
    if (rate <= most * leeway) continue;
    return {{Verdict::inconclusive, "impossible", job_name(run),
             fmt::format(
                 "{} has a busbw of {:.4g} GB/s, more than the links of {} can carry, so the test is wrong. Check that "
                 "its times are in microseconds",
                 run_name(run), in_gigabytes_per_second(rate), gpu->name)}};
  }
  return {};
}

}  // namespace ringside
