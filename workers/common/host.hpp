#pragma once

// Facts about the host that a worker runs on, from /proc, /sys and the environment.

#include <filesystem>
#include <string>

#include "core/environment.hpp"
#include "core/units.hpp"
#include "measure/variables.hpp"

namespace ringside {

/// Without its domain, as nccl-tests and Slurm print it.
[[nodiscard]] std::string host_name();

/// What this process could still allocate, within its cgroup's limit.
[[nodiscard]] Bytes free_memory();

/// The CPUs that this process may run on, or its share of the host's if that is less.
[[nodiscard]] int own_cpus(int processes_on_host);

/// The kernel, glibc, the CPU and this process's binding.
[[nodiscard]] Variables host_stack();

/// The value of the "key: value" line of a file in /proc or /sys, or with no key its first line. Empty if absent.
[[nodiscard]] std::string kernel_fact(const std::filesystem::path& file, std::string_view key = "");

}  // namespace ringside
