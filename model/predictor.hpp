#pragma once

// Predicts one collective of a job: chooses the algorithm and protocol, times the call, and adds its interval.

#include <mutex>
#include <optional>
#include <vector>

#include "model/background.hpp"
#include "model/candidates.hpp"
#include "model/interval.hpp"

namespace ringside {

/// A point's times over all ECMP hash seeds.
struct SeedSpread {
  Seconds least;
  Seconds median;
  Seconds most;
};

struct Prediction {
  Bytes size;
  /// Empty where nothing moves between GPUs: at size 0, or on one rank.
  std::optional<Algorithm> algorithm;
  Timing timing;
  Seconds low;  ///< with `high`, a 90% interval
  Seconds high;
  Seconds correction;  ///< a calibration's, on top of the physical parts
  double novelty = 1;  ///< from 0 among a calibration's measurements to 1 where none bears on this point
  std::optional<SeedSpread> seeds;

  [[nodiscard]] Seconds time() const { return timing.total() + correction; }
};

/// Whether the accuracy data holds runs of this algorithm.
[[nodiscard]] bool is_measured(Algorithm algorithm);

/// Predicts one collective of the JobModel that owns it. Each schedule is compiled when it is first needed. Threads
/// may share it.
class Predictor {
 public:
  Predictor(const JobModel& model, Collective collective, Warnings& warnings);

  /// The scenario's, with as much of its calibration as carries over to this job.
  [[nodiscard]] const Parameters& parameters() const { return parameters_; }

  /// With the option that the scenario's selection chooses.
  [[nodiscard]] Prediction predict(Bytes size, const Parameters& parameters);
  /// With one of the candidates.
  [[nodiscard]] Prediction predict(Option option, Bytes size, const Parameters& parameters);

  /// With the chosen option's timings from another engine, one for each of the model's trials.
  [[nodiscard]] Prediction predict(Bytes size, std::span<const Timing> trials, const Parameters& parameters);

  /// Empty on one rank.
  [[nodiscard]] const std::vector<Candidate>& candidates() const { return candidates_; }
  /// Requires a candidate and a size above 0. The library's own choice does not depend on the parameters.
  [[nodiscard]] Option choose(Bytes size, const Parameters& parameters);
  /// Whether NCCL chooses otherwise at half or twice the size, where its choice is easily mistaken.
  [[nodiscard]] bool is_near_crossover(Bytes size, const Parameters& parameters);
  /// What NCCL's own cost model says, for a native algorithm.
  [[nodiscard]] std::optional<Seconds> nccl_estimate(const Candidate& candidate, Bytes size) const;
  [[nodiscard]] const CompiledSchedule& compiled(Algorithm algorithm, int trial = 0);
  [[nodiscard]] CompileInputs compilation(Algorithm algorithm, int trial) const;
  [[nodiscard]] const Background& background() const { return *background_; }

 private:
  struct Compiled {
    std::once_flag once;
    CompiledSchedule schedule;
  };
  /// That of an MPI library's table or of a tuner plugin, if the settings allow it.
  [[nodiscard]] std::optional<Option> tabulated_choice(Bytes size);
  /// NCCL's or MPI's, without the kernels that an inference engine puts in their place.
  [[nodiscard]] std::optional<Option> choose_outside_engine(Bytes size, const Parameters& parameters);
  /// No calibration bears on another library's kernel.
  [[nodiscard]] Prediction predict_kernel(Algorithm algorithm, Bytes size, std::span<const Timing> trials,
                                          const Parameters& parameters);
  [[nodiscard]] std::optional<Option> mpi_choice(Bytes size);
  [[nodiscard]] Timing time_of(Option option, Bytes size, const Parameters& parameters);
  [[nodiscard]] Prediction predict_option(Option option, bool chosen, Bytes size, const Parameters& parameters);
  [[nodiscard]] Prediction predict_from_timings(Option option, bool chosen, Bytes size, std::span<const Timing> trials,
                                                const Parameters& parameters);
  void add_layout_spread(Prediction& prediction, const Parameters& parameters) const;
  [[nodiscard]] Prediction with_interval(Prediction prediction, IntervalWidening widening,
                                         const std::optional<LocalCalibration>& local,
                                         const Parameters& parameters) const;

  const JobModel& model_;
  Collective collective_;
  Parameters parameters_;
  MpiLibrary library_ = MpiLibrary::other;
  std::optional<NcclCostModel> tuning_;  ///< NCCL's
  std::optional<NearbyMeasurements> nearby_;
  std::vector<Candidate> candidates_;
  std::unique_ptr<const Background> background_;
  std::vector<Compiled> compiled_;  ///< [trial][algorithm]
};

}  // namespace ringside
