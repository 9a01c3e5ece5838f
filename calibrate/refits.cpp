#include "calibrate/refits.hpp"

#include <functional>

#include "calibrate/descent.hpp"
#include "calibrate/fit_settings.hpp"

namespace ringside {
namespace {

/// A sample, and where its errors go.
struct SampleEntry {
  std::size_t job = 0;
  const Sample* sample = nullptr;
  SampleErrors* errors = nullptr;
};

std::vector<SampleEntry> entries_of(std::span<const JobCurves> jobs, std::vector<std::vector<SampleErrors>>& errors) {
  std::vector<SampleEntry> entries;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    SampleErrors* next = errors[job].data();
    for (const Curve& curve : jobs[job]) {
      for (const Sample& sample : curve) entries.push_back({job, &sample, next++});
    }
  }
  return entries;
}

Parameters fit_without(const Problem& problem, std::span<const JobCurves> jobs, const Parameters& start,
                       const std::function<bool(std::size_t, const Sample&)>& left_out) {
  std::vector<JobCurves> rest(jobs.size());
  bool any = false;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    for (const Curve& curve : jobs[job]) {
      Curve& kept = rest[job].emplace_back();
      for (const Sample& sample : curve) {
        if (!left_out(job, sample)) kept.push_back(sample);
      }
      any = any || !kept.empty();
    }
  }
  const std::vector<Curve> curves = all_curves(rest);
  return any ? multi_start_search(problem.with_curves(curves), rest, start, SearchEffort::rough) : start;
}

}  // namespace

void cross_validate_by_refitting(const Problem& problem, std::span<const JobCurves> jobs, const Parameters& start,
                                 std::vector<std::vector<SampleErrors>>& errors) {
  const std::vector<SampleEntry> entries = entries_of(jobs, errors);
  if (entries.size() <= most_samples_to_refit) {
    for (const SampleEntry& entry : entries) {
      const Parameters values =
          fit_without(problem, jobs, start, [&](std::size_t, const Sample& sample) { return &sample == entry.sample; });
      entry.errors->without_sample = -residual(*entry.sample, values);
    }
  }
  if (jobs.size() > most_jobs_to_refit) return;
  for (std::size_t left_out = 0; left_out < jobs.size(); ++left_out) {
    const Parameters values =
        fit_without(problem, jobs, start, [=](std::size_t job, const Sample&) { return job == left_out; });
    for (const SampleEntry& entry : entries) {
      if (entry.job == left_out) entry.errors->without_job = -residual(*entry.sample, values);
    }
  }
}

}  // namespace ringside
