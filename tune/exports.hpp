#pragma once

// Writes rules as variables, as Open MPI's dynamic rules, or for Ringside's tuner plugin for NCCL.

#include "tune/rules.hpp"

namespace ringside {

enum class RulesFormat : std::uint8_t { variables, open_mpi, plugin };

/// The first line of every such file.
inline constexpr std::string_view rules_mark = "# Written by Ringside's tune";

/// Variables for a name that ends in .env or .sh, and else the backend's file of rules.
[[nodiscard]] RulesFormat rules_format_of(const std::string& file, Backend backend);

/// The one setting of each collective as a whole job's variables. Empty where there is none.
[[nodiscard]] Variables plain_variables(const Tuning& tuning);

/// "measured only from 1 MiB to 1 GiB, on 16, 32 ranks".
[[nodiscard]] std::string measured_range(const Tuning& tuning);

/// Warns of rules that the format cannot hold. NCCL counts an NVLink domain as one node.
[[nodiscard]] std::string rules_text(const Tuning& tuning, RulesFormat format, int hosts_per_domain,
                                     Warnings& warnings);

/// What makes a job use that file; nothing for a file of variables.
[[nodiscard]] Variables variables_to_load(RulesFormat format, const std::string& file);

}  // namespace ringside
