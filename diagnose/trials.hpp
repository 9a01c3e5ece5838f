#pragma once

// The evidence for `accept`. A trial is one test on one set of hosts, with all its launches. It is graded against the
// same test on other hosts, against the model and against the contract, but blames nobody yet.

#include "diagnose/blame.hpp"
#include "diagnose/check.hpp"
#include "diagnose/floors.hpp"

namespace ringside {

/// In rising severity.
enum class Grade : std::uint8_t {
  good,
  doubtful,        ///< the model is not sure of it, or its launches disagree
  below_standard,  ///< the model fails it, or it misses a floor
  slow,            ///< against the same test on other hosts
  failed           ///< it crashed, hung or returned wrong data
};

/// What trials have in common if they can be compared: the job, and the rail if they use only one.
struct FleetTest {
  std::string name;  ///< "alltoall on 2 hosts"
  std::size_t hosts = 1;
  std::string rail;
  bool measures_links = false;         ///< unlike a single rank, which only shows that a host can run
  Bytes size;                          ///< the largest, at which all rates are given
  std::optional<Bandwidth> usual;      ///< the median rate of the trials that do not stand out
  std::optional<RunVerdict> by_model;  ///< of one such trial
  const Floor* floor = nullptr;
};

struct Trial {
  std::size_t test = 0;
  std::vector<std::string> hosts;  ///< sorted
  std::vector<const HostRunScore*> launches;
  const HostRunScore* typical = nullptr;  ///< the median launch, or the crash that decides
  const HostRunScore* crash = nullptr;    ///< a launch that failed, if any did
  Grade grade = Grade::good;
  bool is_unsteady = false;  ///< some launches are good and others are not
  bool misses_floor = false;
  std::optional<Bandwidth> rate;             ///< the busbw of the typical launch
  std::shared_ptr<const Finding> objection;  ///< the model's
  std::optional<Part> shared_part;           ///< a switch or a rail that explains it as well as a host would

  [[nodiscard]] bool is_bad() const { return grade >= Grade::below_standard; }
  /// Nothing is wrong with it, but its sizes are too small to test the links.
  [[nodiscard]] bool is_too_small() const {
    return grade == Grade::doubtful && !is_unsteady && objection != nullptr && objection->kind == "sizes";
  }
};

/// It owns what the trials point to, apart from the runs and the floors.
struct FleetTrials {
  std::vector<RunCurve> curves;
  std::vector<HostRunScore> scores;
  CheckResult checked;  ///< empty without a model
  std::vector<FleetTest> tests;
  std::vector<Trial> trials;
  std::optional<double> noticed_loss;  ///< of one launch, against the same test on other hosts

  /// "alltoall on 2 hosts reaches 21.3 GB/s, against 42.1 on other hosts".
  [[nodiscard]] std::string evidence(const Trial& trial) const;
};

/// `expectations` may be null.
[[nodiscard]] FleetTrials grade_trials(std::span<const Observation> runs, const Leaves& leaves,
                                       Expectations* expectations, std::span<const Floor> floors,
                                       const Strictness& strictness);

}  // namespace ringside
