#pragma once

// Which algorithms an MPI library may use for a collective.

#include "model/candidates.hpp"

namespace ringside {

/// The algorithms that MPI libraries have for a collective. All are eligible, unless `job.algorithm` or Open MPI's
/// OMPI_MCA_coll_tuned_ variables name one. Throws an InputError where none is.
[[nodiscard]] std::vector<Candidate> list_mpi_candidates(const Scenario& scenario, Collective collective,
                                                         Warnings& warnings);

}  // namespace ringside
