#pragma once

// Which of their own kernels vLLM, TensorRT-LLM and DeepEP can run on a job, and which they pick.

#include "model/candidates.hpp"

namespace ringside {

/// Adds the kernels of the job's library to NCCL's candidates, or in dispatch and combine puts them in their place.
/// Throws an InputError where the job cannot run, and warns where the library leaves it all to NCCL.
void add_library_kernels(const JobModel& model, Collective collective, std::vector<Candidate>& candidates,
                         Warnings& warnings);

/// Whether an engine with these candidates would consider one for an all-reduce of this size.
[[nodiscard]] bool engine_considers(const JobModel& model, Algorithm kernel, Bytes size);

}  // namespace ringside
