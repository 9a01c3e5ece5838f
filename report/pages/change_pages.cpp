#include <fmt/core.h>

#include <algorithm>

#include "core/bands.hpp"
#include "measure/runs_table.hpp"
#include "report/pages/pages.hpp"
#include "report/pages/sweep_gallery.hpp"

namespace ringside {
namespace {

using enum Trace::Colour;

Trace measured(std::string name, Trace::Colour colour, bool joined) {
  return {std::move(name), Trace::Source::measured, colour, joined};
}

void add_side(const std::vector<RunCurve>& curves, const Trace& empty, Plot& rates, Plot& times) {
  Trace& rate = rates.traces.emplace_back(empty);
  Trace& time = times.traces.emplace_back(empty);
  for (const RunCurve& curve : curves) {
    for (std::size_t index = 0; index < curve.sizes.size(); ++index) {
      const Bytes size = curve.sizes[index];
      rate.dots.push_back({size.value(), in_gigabytes_per_second(bus_bandwidth(*curve.run, size, curve.times[index]))});
      time.dots.push_back({size.value(), in_microseconds(curve.times[index])});
    }
  }
}

Gallery gallery_of(const ComparedJob& job) {
  Plot rates{size_axis(), busbw_axis()};
  Plot times{size_axis(), time_axis()};
  add_side(job.before, measured("before", grey, false), rates, times);
  add_side(job.after, measured("after", vermilion, false), rates, times);
  Gallery gallery{fmt::format("{}: {}", job.name, verdict_names[job.verdict]),
                  "",
                  {{"Bandwidth", std::move(rates)}, {"Latency", std::move(times)}}};

  Trace change = measured("change", vermilion, true);
  for (const Effect& effect : job.effects) {
    if (effect.kind == Effect::Kind::notch) continue;
    change.dots.push_back(
        {std::sqrt(effect.first.value() * effect.last.value()),
         time_change(effect.slowness),
         size_range(effect.first, effect.last),
         {{time_change(effect.slowness - effect.margin), time_change(effect.slowness + effect.margin)}}});
  }
  if (change.dots.empty()) return gallery;
  std::ranges::sort(change.dots, {}, &Dot::x);
  Plot changes{size_axis(), {"Change in time (%)"}, {std::move(change)}};
  add_level(changes, 0, "no change");
  gallery.figures.push_back({"After against before, by band of sizes: above 0 is slower", std::move(changes)});
  return gallery;
}

}  // namespace

void draw_comparison(const Comparison& comparison, Page& page) {
  std::vector<const ComparedJob*> jobs;
  for (const ComparedJob& job : comparison.jobs) {
    if (!job.before.empty() && !job.after.empty()) jobs.push_back(&job);
  }
  std::ranges::stable_sort(jobs, std::greater{}, &ComparedJob::verdict);
  for (const ComparedJob* job : std::span{jobs}.first(std::min(jobs.size(), most_galleries)))
    page.galleries.push_back(gallery_of(*job));
  note_jobs_not_drawn(jobs.size(), page);
}

void draw_trend(const Trend& trend, Page& page) {
  std::map<std::string, Plot> plots;
  for (const TrendPoint& point : trend.points) {
    Plot& plot =
        plots
            .try_emplace(point.job,
                         Plot{{"Date", Axis::Scale::days},
                              {"Change in time (%)"},
                              {measured("largest sizes", vermilion, true), measured("small sizes", grey, true)}})
            .first->second;
    const double day =
        std::chrono::duration<double, std::chrono::days::period>{point.timestamp.time_since_epoch()}.count();
    if (point.large_slowness) plot.traces[0].dots.push_back({day, time_change(*point.large_slowness), point.run});
    if (point.small_slowness) plot.traces[1].dots.push_back({day, time_change(*point.small_slowness), point.run});
    if (point.is_change) plot.marks.emplace_back(day, "changed " + point.date);
  }
  std::vector<std::pair<std::string, Plot>> ranked{plots.begin(), plots.end()};
  std::ranges::stable_partition(ranked, [](const auto& each) { return !each.second.marks.empty(); });
  for (auto& [job, plot] : std::span{ranked}.first(std::min(ranked.size(), most_galleries))) {
    std::erase_if(plot.traces, [](const Trace& trace) { return trace.dots.empty(); });
    add_level(plot, 0, "no change");
    page.galleries.push_back(
        {job, "", {{"Each launch against those before the first change: above 0 is slower", std::move(plot)}}});
  }
  note_jobs_not_drawn(ranked.size(), page);
}

}  // namespace ringside
