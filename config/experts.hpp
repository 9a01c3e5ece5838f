#pragma once

// Reads the keys of [job] for other libraries than NCCL: `library` and [job.experts].

#include "config/setting.hpp"
#include "model/job_description.hpp"

namespace ringside {

/// The job's collectives must have been read.
void read_library(const Setting& table, JobDescription& job, Warnings& warnings);

}  // namespace ringside
