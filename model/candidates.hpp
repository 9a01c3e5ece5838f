#pragma once

// Lists the pairs of algorithm and protocol that could run a job's collective.

#include <optional>
#include <vector>

#include "model/job_model.hpp"
#include "model/nccl/tuning.hpp"

namespace ringside {

/// An option that the hardware can run. An algorithm made of sends and receives is listed once, as Simple.
struct Candidate {
  Option option;
  bool in_nccl = false;   ///< NCCL considers it, under the job's settings
  bool eligible = false;  ///< the scenario's selection may choose it
  std::optional<TuningEntry> tuning;
};

/// In the order that breaks NCCL's ties. Throws an InputError where none is eligible. Requires two ranks or more.
[[nodiscard]] std::vector<Candidate> list_candidates(const JobModel& model, const NcclCostModel& tuning,
                                                     Collective collective, Warnings& warnings);

}  // namespace ringside
