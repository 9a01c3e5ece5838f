#include "measure/logs/failure.hpp"

#include <fmt/core.h>

#include <array>

namespace ringside {
namespace {

constexpr std::size_t longest_quote = 160;

struct Sign {
  std::string_view text;
  Status status = Status::crashed;
};

constexpr auto signs = std::to_array<Sign>({
    {"Test timeout", Status::timeout},
    {"Test NCCL failure"},
    {"Test RCCL failure"},
    {"Test CUDA failure"},
    {"Test HIP failure"},
    {"Test failure"},
    {"Cuda failure"},
    {"NCCL failure"},
    {"Segmentation fault"},
    {"Bus error"},
    {"core dumped"},
    {"exited on signal"},
    {"Process received signal"},
    {"Caught signal"},
    {"MPI_ABORT was invoked"},
    {"MPI_ERRORS_ARE_FATAL"},
    {"Fatal error in "},
    {"BAD TERMINATION"},
    {"terminate called"},
    {"exited with non-zero status"},
    {"Exited with exit code"},
    {"oom-kill"},
    {"oom_kill"},
    {"Out Of Memory"},
    {"DUE TO NODE FAILURE"},
    {"CANCELLED AT", Status::truncated},
    {"job killed: walltime", Status::truncated},
});

}  // namespace

std::optional<Failure> failure_in(const Line& line) {
  // NCCL warns of failures that it then works around.
  if (contains(line.text(), "NCCL WARN")) return std::nullopt;
  for (const auto& [text, status] : signs) {
    const std::size_t start = line.text().find(text);
    if (start == std::string_view::npos) continue;
    const std::string_view quote = trimmed(line.text().substr(start > longest_quote / 2 ? start : 0, longest_quote));
    return Failure{status,
                   fmt::format("{}, and line {} says \"{}\"",
                               status == Status::crashed ? "it crashed" : "it was stopped", line.place.line, quote),
                   text.starts_with("Test ")};
  }
  return std::nullopt;
}

}  // namespace ringside
