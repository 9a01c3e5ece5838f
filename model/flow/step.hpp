#pragma once

// Simulates a whole step of a job: compute, and calls that wait for it and for each other while they share the links.

#include <iosfwd>

#include "model/flow/call_plan.hpp"
#include "model/predictor.hpp"

namespace ringside {

/// All ranks compute in step, and each call runs on all groups of its model at once. A place in the step is the compute
/// time that is done by then.
class FlowStep {
 public:
  struct Place {
    Seconds compute;
    Seconds recorded;  ///< a trace's time, which orders what happens while the compute stands still

    auto operator<=>(const Place&) const = default;
  };

  /// One run of a call.
  struct Run {
    int call = 0;
    int communicator = 0;  ///< whose runs go one after another
    Place issued;
    Place needed;  ///< the compute does not pass this place until the run is done
  };

  /// By run: how long the compute waited for it.
  struct Waits {
    std::vector<Seconds> together;
    std::vector<Seconds> apart;  ///< if no call slowed another
    std::vector<Seconds> alone;  ///< by call: the time of one run by itself
  };

  /// The model must outlive the step, and all be on one cluster. Requires a size above 0 and two ranks.
  [[nodiscard]] int add_call(const JobModel& model, Predictor& predictor, Bytes size, double scale = 1);
  /// At one place, runs are issued in the order in which they were added.
  void add_run(const Run& run) { runs_.push_back(run); }

  /// Throws an InputError where that would be too much work.
  [[nodiscard]] Waits simulate(std::ostream& progress, Warnings& warnings) const;

 private:
  /// How often each of the other jobs repeats its call, on average, while the step and each call alone are simulated.
  [[nodiscard]] double background_runs(std::span<const double> runs_of_call) const;

  std::vector<CallPlan> calls_;
  std::vector<CallPlan> background_;
  std::vector<Run> runs_;
};

}  // namespace ringside
