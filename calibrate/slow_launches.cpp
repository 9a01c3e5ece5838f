#include "calibrate/slow_launches.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "calibrate/fit_settings.hpp"
#include "core/statistics.hpp"

namespace ringside {

std::vector<SlowLaunch> remove_slow_launches(std::vector<RunCurve>& launches) {
  std::map<double, std::vector<double>> times;
  for (const RunCurve& launch : launches) {
    for (const Point* point : launch.points) times[point->size.value()].push_back(point->time.value());
  }
  for (auto& [size, own] : times) std::ranges::sort(own);

  std::vector<SlowLaunch> slow;
  std::erase_if(launches, [&](const RunCurve& launch) {
    std::vector<double> ratios;
    for (const Point* point :
         std::span{launch.points}.last(std::min(sizes_judged_for_slow_launch, launch.points.size()))) {
      const std::vector<double>& all = times[point->size.value()];
      if (point->size >= least_size_for_links) ratios.push_back(point->time.value() / all[(all.size() - 1) / 2]);
    }
    const double slowness = ratios.empty() ? 1 : median(std::move(ratios));
    if (slowness > slow_launch_time_ratio) slow.push_back({launch.run, slowness});
    return slowness > slow_launch_time_ratio;
  });
  return slow;
}

}  // namespace ringside
