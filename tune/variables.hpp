#pragma once

// The variables that force an algorithm or a protocol, and what a run's variables force.

#include "core/open_mpi.hpp"
#include "measure/variables.hpp"
#include "model/algorithms/algorithm.hpp"

namespace ringside {

/// What a tuner can pick for one call. Empty members are left to the library.
struct ForcedChoice {
  std::optional<Algorithm> algorithm;
  std::optional<Protocol> protocol;
  std::string tuned_number;  ///< of the algorithm in Open MPI
  bool is_all = true;        ///< the variables do nothing else, so that rules can apply them size by size
};

/// Empty where the library cannot be made to run it.
[[nodiscard]] Variables variables_for(Option option, Collective collective, Backend backend);
[[nodiscard]] Variables variables_for(const TunedAlgorithm& algorithm);

[[nodiscard]] ForcedChoice choice_forced_by(const Variables& setting, Collective collective);

/// With one spelling of each forced choice of NCCL's, as it bears on this collective.
[[nodiscard]] Variables canonical(Variables variables, Collective collective);

/// Whether `tune` ever proposes to set it.
[[nodiscard]] bool is_tuned_variable(std::string_view name);

/// "NCCL_ALGO=Tree NCCL_PROTO=LL", as a shell takes it.
[[nodiscard]] std::string assignments(const Variables& variables);

}  // namespace ringside
