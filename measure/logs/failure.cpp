#include "measure/logs/failure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ringside {
namespace {

constexpr std::size_t longest_quote = 160;

struct FailurePattern {
  std::string_view text;
  Status status = Status::crashed;
};

constexpr auto failure_patterns = std::to_array<FailurePattern>({
    {"Test timeout", Status::timeout},
    {"Test NCCL failure"},
    {"Test RCCL failure"},
    {"Test CUDA failure"},
    {"Test HIP failure"},
    {"Test failure"},
    {"Cuda failure"},
    {"NCCL failure"},
    {"Watchdog caught collective operation timeout", Status::timeout},
    {"NCCL error in: "},
    {"Segmentation fault"},
    {"Bus error"},
    {"core dumped"},
    {"exited on signal"},
    {"noticed that process rank"},
    {"died from signal"},
    {": Killed"},
    {": Aborted"},
    {": Terminated", Status::truncated},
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

std::string quoted_line(const Line& line, std::size_t start) {
  return fmt::format("line {} says \"{}\"", line.place.line,
                     trimmed(line.text().substr(start > longest_quote / 2 ? start : 0, longest_quote)));
}

std::optional<Failure> failure_in(const Line& line) {
  // NCCL warns of failures that it then works around, and a job script may search for these words.
  if (contains(line.text(), "NCCL WARN") || line.has("grep")) return std::nullopt;
  if (trimmed(line.text()) == "Aborted" || trimmed(line.text()) == "Killed")
    return Failure{Status::crashed, "it crashed, and " + quoted_line(line)};
  for (const auto& [text, status] : failure_patterns) {
    const std::size_t start = line.text().find(text);
    if (start == std::string_view::npos) continue;
    return Failure{status,
                   fmt::format("{}, and {}", status == Status::crashed ? "it crashed" : "it was stopped",
                               quoted_line(line, start)),
                   text.starts_with("Test ") && text != "Test failure" && contains(line.text(), ".c")};
  }
  return std::nullopt;
}

bool looks_like_error(const Line& line) {
  constexpr auto words =
      std::to_array<std::string_view>({"error", "fail", "not found", "no such", "no route", "cannot", "could not",
                                       "unable", "denied", "refused", "timed out", "not enough"});
  const std::string text = lower_case(line.text());
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(text, word); });
}

}  // namespace ringside
