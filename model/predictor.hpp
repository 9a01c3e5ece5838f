#pragma once

#include <optional>
#include <vector>

#include "model/candidates.hpp"

namespace ringside {

struct Prediction {
  Bytes size;
  /// Empty where nothing moves between GPUs: at size 0, or on one rank.
  std::optional<Algorithm> algorithm;
  Timing timing;
  Seconds low;  ///< with `high`, a 90% interval
  Seconds high;

  [[nodiscard]] Seconds time() const { return timing.total(); }
};

[[nodiscard]] Regime regime_of(const Timing& timing);
/// Whether the accuracy data holds runs of this algorithm.
[[nodiscard]] bool is_measured(Algorithm algorithm);

/// Predicts one collective of a job, which must outlive it. Each schedule is compiled when it is first needed.
class Predictor {
 public:
  Predictor(const JobModel& model, Collective collective, Warnings& warnings);

  /// With the option that the scenario's selection chooses.
  [[nodiscard]] Prediction predict(Bytes size, const Parameters& parameters);
  /// With one of the candidates.
  [[nodiscard]] Prediction predict(Option option, Bytes size, const Parameters& parameters);

  /// Empty on one rank.
  [[nodiscard]] const std::vector<Candidate>& candidates() const { return candidates_; }
  /// Requires a candidate and a size above 0. NCCL's choice does not depend on the parameters.
  [[nodiscard]] Option choose(Bytes size, const Parameters& parameters);
  /// What NCCL's own cost model says, for a native algorithm.
  [[nodiscard]] std::optional<Seconds> nccl_estimate(const Candidate& candidate, Bytes size) const;
  [[nodiscard]] const CompiledSchedule& compiled(Algorithm algorithm);

 private:
  [[nodiscard]] Prediction with_interval(Prediction prediction, const Parameters& parameters) const;

  const JobModel& model_;
  Collective collective_;
  Tuning tuning_;
  std::vector<Candidate> candidates_;
  PerAlgorithm<std::optional<CompiledSchedule>> compiled_;
};

}  // namespace ringside
