#include "calibrate/slow_launches.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "core/statistics.hpp"

namespace ringside {
namespace {

/// Launches on a busy shared fabric differ by less; a lost NIC of two, or lost GPUDirect RDMA, by more.
constexpr double most_slowness = 1.6;
/// Small sizes are too noisy to condemn a launch.
constexpr Bytes least_size = mebibytes(1);
constexpr std::size_t sizes_judged = 5;

}  // namespace

std::vector<SlowLaunch> remove_slow_launches(std::vector<RunCurve>& launches) {
  std::map<double, std::vector<double>> times;
  for (const RunCurve& launch : launches) {
    for (const Point* point : launch.points) times[point->size.value()].push_back(point->time.value());
  }
  for (auto& [size, own] : times) std::ranges::sort(own);

  std::vector<SlowLaunch> slow;
  std::erase_if(launches, [&](const RunCurve& launch) {
    std::vector<double> ratios;
    for (const Point* point : std::span{launch.points}.last(std::min(sizes_judged, launch.points.size()))) {
      const std::vector<double>& all = times[point->size.value()];
      if (point->size >= least_size) ratios.push_back(point->time.value() / all[(all.size() - 1) / 2]);
    }
    const double slowness = ratios.empty() ? 1 : median(std::move(ratios));
    if (slowness > most_slowness) slow.push_back({launch.run, slowness});
    return slowness > most_slowness;
  });
  return slow;
}

}  // namespace ringside
