#include "calibrate/run_curve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "calibrate/fit_settings.hpp"
#include "core/statistics.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

bool affects_times(std::string_view name) {
  constexpr auto idle = std::to_array<std::string_view>(
      {"DEBUG", "_LOG", "DUMP", "COMM_ID", "NCCL_VERSION", "HYDRA", "TIMEOUT", "HOSTID"});
  return std::ranges::none_of(idle, [=](std::string_view part) { return contains(name, part); });
}

}  // namespace

std::optional<RunCurve::Reading> RunCurve::at(Bytes size) const {
  const std::size_t above = std::ranges::lower_bound(sizes, size) - sizes.begin();
  const std::size_t high = std::min(above, sizes.size() - 1);
  const std::size_t low = above > 0 ? above - 1 : 0;
  const std::size_t nearest = sizes[high] - size < size - sizes[low] ? high : low;
  const bool is_same = std::abs(sizes[nearest] / size - 1) <= same_size_tolerance;
  if (sizes[nearest] == size || (is_same && low == high)) return Reading{times[nearest]};
  if (low == high || (!is_same && sizes[high] / sizes[low] > most_interpolated_size_ratio)) return std::nullopt;
  return Reading{times[low] + (times[high] - times[low]) * ((size - sizes[low]) / (sizes[high] - sizes[low])),
                 !is_same};
}

std::vector<RunCurve> run_curves(std::span<const Observation> runs, Status status) {
  std::vector<RunCurve> curves;
  for (const Observation& run : runs) {
    if (run.status != status) continue;
    std::map<std::pair<Datatype, Reduction>, std::vector<const Point*>> by_arithmetic;
    for (const Point& point : run.points) {
      if (point.size > Bytes{}) {
        by_arithmetic[{point.datatype.value_or(Datatype::float32), point.reduction.value_or(Reduction::sum)}].push_back(
            &point);
      }
    }
    for (auto& [arithmetic, points] : by_arithmetic)
      curves.push_back(curve_through({&run, arithmetic.first, arithmetic.second}, std::move(points)));
  }
  return curves;
}

RunCurve curve_through(const RunCurve& like, std::vector<const Point*> points) {
  std::ranges::sort(points, {}, [](const Point* point) { return std::pair{point->size.value(), point}; });
  RunCurve curve{like.run, like.datatype, like.reduction};
  for (auto point = points.begin(); point != points.end();) {
    const Bytes size = curve.sizes.emplace_back((*point)->size);
    std::vector<double> repeats;
    for (; point != points.end() && (*point)->size == size; ++point) repeats.push_back((*point)->time.value());
    curve.times.emplace_back(median(std::move(repeats)));
  }
  curve.points = std::move(points);
  return curve;
}

std::string job_name(const RunCurve& curve) {
  std::string name = job_name(*curve.run);
  if (curve.datatype != Datatype::float32) name += fmt::format(", {}", datatype_names[curve.datatype]);
  if (curve.reduction != Reduction::sum) name += fmt::format(", {}", reduction_names[curve.reduction]);
  return name;
}

Bandwidth peak_busbw(const RunCurve& curve) {
  return bus_bandwidth(*curve.run, curve.sizes.back(), curve.times.back());
}

std::vector<std::string> hosts_of(const Observation& run) {
  std::vector<std::string> hosts = run.hosts;
  std::ranges::sort(hosts);
  hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());
  return hosts;
}

Variables settings_of(const Observation& run) {
  Variables settings = run.env;
  std::erase_if(settings, [](const auto& setting) { return !affects_times(setting.first); });
  if (run.backend == Backend::mpi && !run.points.empty() && !run.points.front().algorithm.empty())
    settings["algorithm"] = run.points.front().algorithm;
  if (run.gpus_per_thread > 1) settings["gpus_per_thread"] = std::to_string(run.gpus_per_thread.value_or(1));
  if (run.pacing != Pacing::back_to_back) settings["pacing"] = pacing_names[run.pacing];
  if (!run.rail.empty()) settings["rail"] = run.rail;
  if (run.device_buffers) settings["buffers"] = "device";
  return settings;
}

std::size_t plateau_start(std::span<const Bytes> sizes) {
  std::size_t first = sizes.size() - std::min(sizes_in_plateau, sizes.size());
  while (sizes[first] * most_plateau_size_ratio < sizes.back()) ++first;
  return first;
}

}  // namespace ringside
