#include "report/pages/sweep_gallery.hpp"

#include <fmt/core.h>

#include <set>

namespace ringside {
namespace {

double bus_rate(const Job& job, Collective collective, Bytes size, Seconds time) {
  return in_gigabytes_per_second(bus_bandwidth(collective, size, time, job.ranks()));
}

std::string choice_of(const Prediction& prediction, Backend backend) {
  if (!prediction.algorithm) return "";
  return option_name({*prediction.algorithm, prediction.timing.protocol}, backend);
}

Plot& plot_of(Gallery& gallery, std::size_t index) { return std::get<Plot>(gallery.figures.at(index).drawing); }

}  // namespace

void add_level(Plot& plot, double level, std::string name) {
  std::set<double> places;
  for (const Trace& trace : plot.traces) {
    for (const Dot& dot : trace.dots) places.insert(dot.x);
  }
  if (places.empty()) return;
  plot.traces.push_back({.name = std::move(name),
                         .source = Trace::Source::guide,
                         .dots = {{*places.begin(), level}, {*places.rbegin(), level}}});
}

Gallery sweep_gallery(std::string title, const Job& job, Collective collective,
                      std::span<const Prediction> predictions) {
  std::map<Bytes, const Prediction*> by_size;
  for (const Prediction& prediction : predictions) {
    if (prediction.size > Bytes{}) by_size[prediction.size] = &prediction;
  }
  Plot rates{size_axis(), busbw_axis(), {{}}};
  Plot times{size_axis(), time_axis(), {{}}};
  for (const auto& [size, prediction] : by_size) {
    const auto rate = [&, at = size](Seconds time) { return bus_rate(job, collective, at, time); };
    rates.traces[0].dots.push_back(
        {size.value(), rate(prediction->time()), "", {{rate(prediction->high), rate(prediction->low)}}});
    times.traces[0].dots.push_back({size.value(),
                                    in_microseconds(prediction->time()),
                                    "",
                                    {{in_microseconds(prediction->low), in_microseconds(prediction->high)}}});
    const std::string choice = choice_of(*prediction, job.backend);
    if (!choice.empty() && (rates.marks.empty() || rates.marks.back().second != choice))
      rates.marks.emplace_back(size.value(), choice);
  }
  times.marks = rates.marks;
  return {std::move(title),
          rates.marks.empty() ? "" : "A dotted line marks the size from which the model expects that algorithm.",
          {{"Bandwidth", std::move(rates)}, {"Latency", std::move(times)}}};
}

Gallery sweep_gallery(std::string title, std::span<const RunCurve> curves, Expectations& expectations) {
  Expectation& model = expectations.of(expectations.describe(curves.front()));
  const Job& job = model.model().scenario().job;
  const Collective collective = job.collectives.front();
  Trace rates{.source = Trace::Source::measured, .colour = Trace::Colour::vermilion, .joined = false};
  Trace times = rates;
  Trace gaps = rates;
  std::map<Bytes, Prediction> expected;
  for (const RunCurve& curve : curves) {
    for (std::size_t index = 0; index < curve.sizes.size(); ++index) {
      const Bytes size = curve.sizes[index];
      const Seconds time = curve.times[index];
      const Prediction& prediction = expected.try_emplace(size, model.at(size)).first->second;
      rates.dots.push_back({size.value(), bus_rate(job, collective, size, time)});
      times.dots.push_back({size.value(), in_microseconds(time)});
      gaps.dots.push_back({size.value(), 100 * (time / prediction.time() - 1)});
    }
  }
  std::vector<Prediction> predictions;
  Trace band;
  for (const auto& [size, each] : expected) {
    predictions.push_back(each);
    band.dots.push_back(
        {size.value(), 0, "", {{100 * (each.low / each.time() - 1), 100 * (each.high / each.time() - 1)}}});
  }
  Gallery gallery = sweep_gallery(std::move(title), job, collective, predictions);
  plot_of(gallery, 0).traces.push_back(std::move(rates));
  plot_of(gallery, 1).traces.push_back(std::move(times));
  gallery.figures.push_back({"Residuals: above 0 is slower than predicted",
                             Plot{size_axis(), {"Time over the prediction (%)"}, {std::move(band), std::move(gaps)}}});
  return gallery;
}

void note_jobs_not_drawn(std::size_t jobs, Page& page) {
  if (jobs <= most_galleries) return;
  page.statements.push_back(
      {"Charts", fmt::format("{} of the {} jobs are drawn, any that do not pass first.", most_galleries, jobs)});
}

}  // namespace ringside
