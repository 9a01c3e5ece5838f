#pragma once

// The environment variables that are recorded with a run: those that tune NCCL, MPI or UCX, and never secrets.

#include <map>
#include <string>
#include <string_view>

namespace ringside {

/// Environment variables by name.
using Variables = std::map<std::string, std::string>;

[[nodiscard]] bool is_variable_name(std::string_view text);

[[nodiscard]] bool tunes_a_library(std::string_view name);
/// Those of an environment that `record_variable` keeps.
[[nodiscard]] Variables library_settings(const Variables& environment);

/// Keeps a variable only if it tunes a communication library and does not look like a secret.
void record_variable(std::string_view name, std::string_view value, Variables& variables);
/// The same for NAME=value. Other text is ignored.
void record_assignment(std::string_view assignment, Variables& variables);

/// Whether a variable of NCCL's can take hardware away from a job: NICs, channels, P2P or RDMA.
[[nodiscard]] bool can_limit_hardware(std::string_view name);

/// NAME=value;NAME=value, where only a ';' before NAME= separates.
[[nodiscard]] Variables parse_variables(std::string_view list);

}  // namespace ringside
