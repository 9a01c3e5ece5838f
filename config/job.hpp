#pragma once

// Reads the tables [job] and [[other_job]].

#include "config/setting.hpp"
#include "model/job_description.hpp"

namespace ringside {

inline constexpr auto job_keys = std::to_array<std::string_view>(
    {"collectives",  "nodes",        "ranks_per_node", "gpus_per_thread", "backend", "nccl",  "sizes",     "datatype",
     "op",           "back_to_back", "algorithm",      "protocol",        "env",     "hosts", "placement", "group_size",
     "group_stride", "mpi",          "buffers",        "library",         "experts"});

[[nodiscard]] JobDescription read_job(const Setting& table, Warnings& warnings);
[[nodiscard]] std::vector<JobDescription> read_other_jobs(const Setting& list, Warnings& warnings);

/// A list of sizes, or a table of `min`, `max` and either `factor` or `step`.
[[nodiscard]] Sweep read_sweep(const Setting& sizes);

}  // namespace ringside
