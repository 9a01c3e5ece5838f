#pragma once

// A measured curve: the times of one launch by size. The fit and the verdicts both start from these.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "measure/observation.hpp"

namespace ringside {

/// From here on, a size can say more about bandwidth than about latency.
inline constexpr Bytes least_size_for_links = mebibytes(1);

/// perftest keeps many messages in flight, so its default size already fills a link.
[[nodiscard]] inline bool tests_links_at(const Observation& run, Bytes size) {
  return size >= (run.is_rail_test() ? kibibytes(64) : least_size_for_links);
}

/// One launch's times for one datatype and reduction. Repeats of a size count once, as their median.
struct RunCurve {
  const Observation* run = nullptr;
  Datatype datatype = Datatype::float32;
  Reduction reduction = Reduction::sum;
  std::vector<Bytes> sizes;  ///< rising, and above 0
  std::vector<Seconds> times;
  std::vector<const Point*> points;  ///< all repeats, by rising size

  struct Reading {
    Seconds time;
    bool interpolated = false;
  };

  /// Interpolates linearly between two sizes that are not too far apart. Nothing outside the sweep.
  [[nodiscard]] std::optional<Reading> at(Bytes size) const;
};

/// Of the runs that have this status, which must outlive them.
[[nodiscard]] std::vector<RunCurve> run_curves(std::span<const Observation> runs, Status status = Status::ok);

/// The curve of the same launch through these of its points.
[[nodiscard]] RunCurve curve_through(const RunCurve& like, std::vector<const Point*> points);

/// "all_reduce, 16 ranks on 2 nodes", with a datatype or reduction that is not the usual.
[[nodiscard]] std::string job_name(const RunCurve& curve);

/// At the largest size.
[[nodiscard]] Bandwidth peak_busbw(const RunCurve& curve);

/// Sorted.
[[nodiscard]] std::vector<std::string> hosts_of(const Observation& run);

/// The settings that affect a run's times: variables, a forced algorithm, and how the calls were made.
[[nodiscard]] Variables settings_of(const Observation& run);

/// Where the plateau of these rising sizes starts: the last three, as far as they lie within a factor of 16.
[[nodiscard]] std::size_t plateau_start(std::span<const Bytes> sizes);

}  // namespace ringside
