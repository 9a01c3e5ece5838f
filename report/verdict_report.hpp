#pragma once

// What `check`, `compare`, `locate` and `accept` share: the verdict and the findings in every format.

#include "report/reports.hpp"

namespace ringside {

struct VerdictWords {
  const char* command;
  const char* title;
  const char* yardstick;                        ///< completes "a busbw 13% below ..."
  EnumArray<Verdict, const char*, 3> meanings;  ///< for a reader who does not know the command
};

/// `conditions` say what was judged by what, and `subjects` are the tests that pass unless a finding names them.
[[nodiscard]] Report verdict_report(const VerdictWords& words, std::vector<std::string> conditions,
                                    const std::vector<std::string>& subjects, const std::vector<Finding>& findings,
                                    const Coverage& coverage);

/// Whether the model was calibrated.
[[nodiscard]] std::string basis_line(const Expectations& expectations);
/// About the keys that `init` guessed.
[[nodiscard]] std::string assumptions_line(std::span<const std::string> keys);

[[nodiscard]] Table skipped_table(const Data& data);

/// The jobs that the findings in text are about.
[[nodiscard]] std::set<std::string> jobs_in_findings(std::span<const Finding> findings);

/// Beyond so many jobs, text shows only the tables of those, and this note.
inline constexpr std::size_t most_jobs_in_text = 12;
[[nodiscard]] Table hidden_jobs_note();

/// Puts a table before all others, so that it is the one of CSV.
void add_main_table(Table table, Document& document);

}  // namespace ringside
