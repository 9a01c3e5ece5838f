#include "tests/support/launches.hpp"

namespace ringside {

TimeFactor slower(double factor, Bytes from, Bytes to) {
  return [=](Bytes size) { return size >= from && size <= to ? factor : 1; };
}

Observation launch(const TimeFactor& change, Bytes first, double factor) {
  Observation run{.name = "run", .collective = Collective::all_reduce, .nodes = 2, .ranks = 16};
  for (Bytes size = first; size <= gibibytes(8); size = size * factor)
    run.points.push_back({size, (microseconds(20) + size / gigabytes_per_second(100)) * change(size)});
  return run;
}

std::vector<Observation> launches(int count, const TimeFactor& change) {
  std::vector<Observation> runs;
  runs.reserve(count);
  for (int index = 0; index < count; ++index)
    runs.push_back(launch([&](Bytes size) { return change(size) * (1 + 0.002 * (index % 3 - 1)); }));
  return runs;
}

std::vector<std::string> finding_labels(const std::vector<Finding>& findings) {
  std::vector<std::string> gist;
  gist.reserve(findings.size());
  for (const Finding& finding : findings)
    gist.push_back(std::string{verdict_names[finding.verdict]} + " " + finding.kind);
  return gist;
}

}  // namespace ringside
