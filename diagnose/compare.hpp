#pragma once

// Regression test between two sets of runs, such as before and after an upgrade: the `compare` command.

#include "diagnose/before_after_diff.hpp"
#include "diagnose/expectation.hpp"

namespace ringside {

struct ComparedJob {
  std::string name;
  int launches_before = 0;
  int launches_after = 0;
  std::vector<Effect> effects;  ///< of its bands, its notches, and last its plateau
  Verdict verdict = Verdict::pass;
  std::vector<RunCurve> before;  ///< these point to the runs, which must outlive them
  std::vector<RunCurve> after;
};

struct Comparison {
  std::vector<ComparedJob> jobs;
  std::vector<Difference> changes;
  std::vector<Finding> findings;
};

/// `expectations` may be null; with them, the model's what-ifs help to rank the causes.
[[nodiscard]] Comparison compare(std::span<const Observation> before, std::span<const Observation> after,
                                 const Strictness& strictness, Expectations* expectations);

/// The findings for one job: each range of sizes that got slower or faster, and what is inconclusive.
[[nodiscard]] std::vector<Finding> findings_of(const Match& match, const BeforeAfterDiff& diff,
                                               Expectations* expectations);

}  // namespace ringside
