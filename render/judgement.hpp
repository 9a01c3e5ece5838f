#pragma once

// A verdict for monitoring and CI systems: Prometheus gauges and JUnit test cases.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ringside {

/// A gauge of Prometheus.
struct Metric {
  std::string name;
  std::string help;
  std::map<std::string, std::string> labels;
  double value = 0;
};

struct TestCase {
  enum class Outcome : std::uint8_t { passed, skipped, error, failure };

  std::string name;
  Outcome outcome = Outcome::passed;
  std::vector<std::string> lines;  ///< the first is its message
};

struct Judgement {
  std::string name;
  std::vector<Metric> metrics;
  std::vector<TestCase> cases;
};

}  // namespace ringside
