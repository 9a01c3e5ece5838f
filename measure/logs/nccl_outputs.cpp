#include "measure/logs/nccl_outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "measure/logs/nccl_inference.hpp"

namespace ringside {
namespace {

/// The processes of one launch are looked for among this many outputs.
constexpr std::size_t most_singletons = 4096;

/// Gathers consecutive outputs that could come from the singleton processes of one launch.
class SingletonOutputs {
 public:
  explicit SingletonOutputs(const NcclOutput& first) : processes_{first.launch.command.processes.value_or(1)} {}

  /// Returns whether the output belongs to them.
  bool add(const NcclOutput& output) {
    const bool has_header = !output.parameters.empty();
    const bool new_label = output.label && !labels_.empty() && !labels_.contains(*output.label);
    const bool awaited = headers_ == 0 ? footers_ == 0 : footers_ < headers_ || headers_ < processes_ || new_label;
    const bool other_launch = (count_ > 0 && output.launch.command.has_arguments) ||
                              (has_header && headers_ > 0 && output.parameters != parameters_);
    if (has_header && !other_launch) ranks_per_process_ = output.launch.ranks_per_process;
    const auto beyond_one_process = [&](const ListedDevice& device) { return device.rank >= ranks_per_process_; };
    if (!awaited || other_launch || std::ranges::any_of(output.launch.devices, beyond_one_process)) return false;

    ++count_;
    headers_ += has_header ? 1 : 0;
    footers_ += output.footers;
    if (has_header) parameters_ = output.parameters;
    if (output.label) labels_.insert(*output.label);
    const auto listings = std::ranges::count(output.launch.devices, 0, &ListedDevice::rank);
    // A truncated launch also leaves an extra header, but only singletons print a footer for each header.
    const bool all_ended = headers_ > 1 && footers_ >= headers_;
    // The command asked for several processes, but the output lists one, and its bandwidths imply no more.
    const bool lists_too_few = processes_ > 1 && listings > 0 && !output.launch.rows.empty() &&
                               ranks_implied(output.launch.rows, output.launch.columns) <= ranks_per_process_;
    proven_ = proven_ || output.label > 0 || listings > 1 || all_ended || lists_too_few;
    return true;
  }

  /// 0 unless they are shown to be one launch.
  [[nodiscard]] std::size_t count() const { return proven_ ? count_ : 0; }

 private:
  int processes_;
  int ranks_per_process_ = 1;
  std::string parameters_;
  std::set<int> labels_;
  std::size_t count_ = 0;
  int headers_ = 0;
  int footers_ = 0;
  bool proven_ = false;
};

/// All that is left of several singletons in a paste of their rows: each size comes again at once, with a busbw of 0.
bool has_rows_of_singletons(const std::vector<NcclRow>& rows) {
  const auto lacks_busbw = [](const NcclRow& row) { return row.halves.empty() || row.halves.front().busbw.value == 0; };
  const auto repeats = [](const NcclRow& row, const NcclRow& next) {
    return row.size == next.size && row.datatype == next.datatype && row.reduction == next.reduction && !row.rooted &&
           !row.halves.empty() && row.halves.front().algbw.value > 1;
  };
  return std::ranges::all_of(rows, lacks_busbw) && std::ranges::adjacent_find(rows, repeats) != rows.end();
}

std::size_t count_without_mpi(std::span<const NcclOutput> outputs) {
  SingletonOutputs singletons{outputs.front()};
  for (const NcclOutput& output : outputs.first(std::min(outputs.size(), most_singletons))) {
    if (!singletons.add(output)) break;
  }
  return std::max<std::size_t>(singletons.count(), has_rows_of_singletons(outputs.front().launch.rows) ? 1 : 0);
}

NcclLaunch joined(std::span<NcclOutput> singletons) {
  NcclLaunch launch = std::move(singletons.front().launch);
  for (const NcclOutput& singleton : singletons.subspan(1)) {
    launch.devices.insert(launch.devices.end(), singleton.launch.devices.begin(), singleton.launch.devices.end());
    launch.rows.insert(launch.rows.end(), singleton.launch.rows.begin(), singleton.launch.rows.end());
    launch.ranks_per_process = std::max(launch.ranks_per_process, singleton.launch.ranks_per_process);
    if (!singleton.launch.rows.empty()) launch.columns = singleton.launch.columns;
    if (launch.run.test.empty()) launch.run.test = singleton.launch.run.test;
  }
  launch.run.mark(Status::no_mpi,
                  "each process ran alone as rank 0, so nothing crossed between them; rebuild the test with MPI=1, and "
                  "start it with the launcher of that MPI");
  return launch;
}

/// Whole rows, no error, and no larger size announced: people often paste a table without the lines below it.
bool lacks_only_footer(const NcclOutput& output) {
  const NcclLaunch& launch = output.launch;
  if (launch.rows.empty() || launch.run.status != Status::ok || !output.last_warning.empty()) return false;
  const NcclRow& last = launch.rows.back();
  const bool command_goes_on = output.parameters.empty() && 2 * last.size <= launch.command.largest_size;
  return last.halves.size() == 2 && !output.announced.goes_beyond(last.size) && !command_goes_on;
}

NcclLaunch with_status(NcclOutput& output, bool rows_run_on) {
  const bool is_whole = lacks_only_footer(output);
  NcclLaunch launch = std::move(output.launch);
  if (output.footers > 1 || rows_run_on) {
    launch.run.mark(Status::failed,
                    "its rows are mixed with those of another launch; give each launch a file of its own");
  }
  // The tests of 2015 have neither a line of parameters nor a footer.
  const bool needs_footer = !launch.columns.in_milliseconds || !output.parameters.empty();
  if (output.footers == 0 && needs_footer && is_whole) {
    launch.run.note(R"(it lacks its last lines, from "Out of bounds values" on, but its rows are whole)");
  } else if (output.footers == 0 && needs_footer) {
    launch.run.mark(Status::truncated,
                    fmt::format(R"(it is truncated: it ends after {} without the line "Out of bounds values"{})",
                                counted(std::ssize(launch.rows), "row"),
                                output.last_warning.empty() ? "" : ", and " + output.last_warning));
  }
  return launch;
}

}  // namespace

void AnnouncedSweep::read(const Line& line) {
  const auto number_at = [&](std::string_view marker) {
    return to_integer(leading_digits(line.text_after(marker).value_or("")));
  };
  if (const auto size = number_at(line.has("Reducing") ? "maxBytes to" : "maxBytes")) largest = bytes(*size);
  if (const auto amount = number_at("step:")) {
    const bool multiplies = contains(line.text(), "(factor)");
    factor = multiplies ? static_cast<double>(*amount) : 1;
    step = bytes(multiplies ? 0 : *amount);
  }
}

std::vector<Observation> sort_into_runs(std::vector<NcclOutput> outputs) {
  for (NcclOutput& output : outputs) output.launch.rows = std::move(output.table.rows);
  std::vector<Observation> runs;
  bool after_unfinished = false;
  for (std::span<NcclOutput> rest = outputs; !rest.empty();) {
    const std::size_t singletons = count_without_mpi(rest);
    // Rows after a footer are the rest of an earlier launch, whose first rows are then in this table.
    const bool rows_run_on = after_unfinished && (rest.front().began == NcclOutput::Part::rows ||
                                                  (rest.size() > 1 && rest[1].began == NcclOutput::Part::rows));
    after_unfinished = singletons == 0 && (rest.front().footers == 0 || rows_run_on);
    runs.push_back(
        to_observation(singletons > 0 ? joined(rest.first(singletons)) : with_status(rest.front(), rows_run_on)));
    rest = rest.subspan(std::max<std::size_t>(1, singletons));
  }
  return runs;
}

}  // namespace ringside
