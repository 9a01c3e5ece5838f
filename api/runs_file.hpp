#pragma once

// The file that `measure -o` writes. It never looks complete before it is, never gives up earlier measurements for
// nothing, and has one writer at a time.

#include <span>

#include "measure/launch/plan.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// Refuses a file that cannot be written, or that exists and lacks `own_mark` near its start.
void refuse_to_overwrite(const std::string& file, std::string_view own_mark, const Place& place);

class RunsFile {
 public:
  /// `file` may be empty, or a pipe, which gets only the last save. Throws an InputError if another process is writing
  /// it.
  RunsFile(std::string file, std::string plan_id);
  RunsFile(const RunsFile&) = delete;
  RunsFile& operator=(const RunsFile&) = delete;
  ~RunsFile();

  /// The launches that ended, if the file is this same plan's and unfinished.
  [[nodiscard]] std::vector<Observation> resume(Warnings& warnings);

  /// A full disk is no error here, since it must not cost what standard output can still show.
  void save(std::span<const Observation> runs);
  /// Returns whether the file holds these runs.
  bool save_last(std::span<const Observation> runs, bool is_finished, Warnings& warnings);
  /// Whether the last save failed.
  [[nodiscard]] bool has_failed() const { return !failure_.empty(); }

 private:
  [[nodiscard]] std::string hidden(std::string_view suffix) const;
  void lock();
  bool write(std::span<const Observation> runs, bool is_finished);

  std::string file_;
  std::string plan_id_;
  bool is_pipe_ = false;
  std::string earlier_head_;  ///< empty once the file holds nothing from before
  std::string kept_copy_;
  int lock_ = -1;
  std::string failure_;
};

/// Adds a truncated run that stands for the launches still to come. Another truncated run may show that already,
/// except in an acceptance, where it could be a retest that is not needed.
[[nodiscard]] std::vector<Observation> with_rest_of_plan(std::vector<Observation> runs, const Request& request);

}  // namespace ringside
