#pragma once

#include "cli/commands.hpp"
#include "diagnose/expectation.hpp"
#include "measure/data.hpp"

namespace ringside {

[[nodiscard]] Strictness strictness_of(const Arguments& arguments);

/// The scenario of the command line, if it names one, with the models of its jobs under --calibration.
class Models {
 public:
  Models(const Arguments& arguments, Warnings& warnings);
  Models(const Models&) = delete;
  Models& operator=(const Models&) = delete;
  ~Models() = default;

  /// Null without a scenario.
  [[nodiscard]] Expectations* expectations() const { return expectations_.get(); }

 private:
  std::unique_ptr<Scenario> scenario_;
  std::unique_ptr<Expectations> expectations_;
};

/// What `check`, `compare` and `locate` share: the verdict and the findings in every format, and the exit status.
/// `conditions` say what was judged by what, and `subjects` are the tests that pass unless a finding names them.
[[nodiscard]] Result verdict_report(const std::string& command, const std::vector<std::string>& conditions,
                                    const std::vector<std::string>& subjects, std::vector<Finding> findings);

/// For the files that may be launches that never measured.
[[nodiscard]] std::vector<Finding> skipped_findings(const Data& data);

/// Beyond so many jobs, text shows only the tables of those that do not pass, and this note.
inline constexpr std::size_t most_jobs_in_text = 12;
[[nodiscard]] Table hidden_jobs_note();

/// Puts a table before all others, so that it is the one of CSV.
void add_main_table(Table table, Document& document);

}  // namespace ringside
