#include "measure/logs/nccl_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "measure/logs/nccl_inference.hpp"

namespace ringside {
namespace {

constexpr int most_per_process = 1024;
/// Interleaved outputs are looked for among this many headers.
constexpr std::size_t most_interleaved = 4096;

int count_of_rank_0(const NcclLaunch& launch) {
  return static_cast<int>(std::ranges::count_if(
      launch.devices, [](const ListedDevice& device) { return device.rank == 0 && device.group == 0; }));
}

/// Whether all the devices listed could be those of one process, or of its twins.
bool lists_one_process(const NcclLaunch& launch) {
  return std::ranges::all_of(launch.devices,
                             [&](const ListedDevice& device) { return device.rank < launch.ranks_per_process; });
}

std::string first_word(std::string_view text) { return std::string{text.substr(0, text.find(' '))}; }

template <class Item>
void append(std::vector<Item>& to, const std::vector<Item>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

}  // namespace

NcclTextReader::Output& NcclTextReader::enter(Part part, const Place& place) {
  bool continues = false;
  if (!outputs_.empty()) {
    const Output& last = outputs_.back();
    const bool repeats = part == Part::devices || part >= Part::rows;
    // The oldest tests print a heading for each type and op.
    const bool next_table = part == Part::heading && last.reached == Part::rows && last.launch.columns.in_milliseconds;
    continues = part > last.reached || (part == last.reached && repeats) || next_table || part >= Part::footer;
  }
  if (!continues) {
    Output next{.launch = {.run = {.source = place, .tool = "nccl-tests"}, .command = shell_.take()}};
    if (outputs_.empty()) next.launch.debug = std::move(early_debug_);
    if (!outputs_.empty() && part == Part::rows) next.launch.columns = outputs_.back().launch.columns;
    outputs_.push_back(std::move(next));
  }
  outputs_.back().reached = part;
  return outputs_.back();
}

bool NcclTextReader::read(const Line& line) {
  if (line.text_after("rccl-tests: Version") && !outputs_.empty()) outputs_.back().launch.run.tool = "rccl-tests";
  for (const std::string_view marker : {"NCCL version ", "RCCL version "}) {
    if (const auto version = line.text_after(marker)) debug().read(fmt::format("NCCL version {}", *version));
  }
  return read_table(line) || read_header(line) || read_device(line) || read_footer(line);
}

bool NcclTextReader::read_header(const Line& line) {
  if (const auto code = line.text_after("ccl-library="); code && line.has("version")) {
    Observation& run = enter(Part::version, line.place).launch.run;
    run.nccl = version_of_code(to_whole(leading_digits(*code)).value_or(0));
    if (line.has("rccl-tests")) run.tool = "rccl-tests";
  } else if (const auto name = line.text_after("Collective test starting:")) {
    enter(Part::name, line.place).launch.run.test = first_word(*name);
  } else if (line.text_after("nThread") && line.text_after("minBytes")) {
    Output& output = enter(Part::parameters, line.place);
    const auto count = [&](std::string_view marker) {
      const Words after = line.after(marker);
      return after.empty() ? 1 : to_count(after.front(), most_per_process).value_or(1);
    };
    output.parameters = line.text_after("nThread").value_or("");
    output.from_other_rank = line.rank > 0;
    output.launch.run.gpus_per_thread = count("nGpus");
    output.launch.ranks_per_process = count("nThread") * count("nGpus");
    if (line.count_after("agg iters:", most_ranks) > 1 || line.count_after("graph:", most_ranks) > 0) {
      output.launch.run.pacing = Pacing::batched;
    }
  } else if (line.text_after("# Blocking Enabled") && !outputs_.empty()) {
    outputs_.back().launch.run.pacing = Pacing::one_by_one;
  } else if (line.text_after("# Using devices")) {
    enter(Part::device_list, line.place);
  } else {
    return false;
  }
  return true;
}

bool NcclTextReader::read_device(const Line& line) {
  // "Rank 0 Group 0 Pid 41 on HOST device 0 [BUS] GPU", and in 2015 "Device 0 -> 0 [BUS] GPU".
  const bool oldest = line.has("->") && line.has("Device");
  const Words rank = line.after(oldest ? "Device" : "Rank");
  const Words host = line.after("on");
  const Words slot = line.after(oldest ? "->" : "device");
  if (!line.has("#") || rank.empty() || !to_whole(rank[0]) || (host.empty() && !oldest)) return false;
  if (slot.size() < 2 || !slot[1].starts_with('[')) return false;
  enter(Part::devices, line.place)
      .launch.devices.push_back({.rank = to_count(rank[0], most_ranks).value_or(0),
                                 .group = line.count_after(" Group ", most_ranks).value_or(0),
                                 .host = oldest ? "" : std::string{host[0]},
                                 .gpu = fmt::format("{}", fmt::join(slot.subspan(2), " "))});
  return true;
}

bool NcclTextReader::read_table(const Line& line) {
  if (const auto columns = NcclColumns::of_heading(line)) {
    enter(Part::heading, line.place).launch.columns = *columns;
    return true;
  }
  const bool open = !outputs_.empty() && outputs_.back().reached < Part::footer;
  if (!RowAssembler::starts_row(line))
    return open && outputs_.back().table.resume(line, outputs_.back().launch.columns);
  if (!open) {
    // Without a heading, only a whole row shows that this is nccl-tests.
    RowAssembler trial;
    trial.start(line, outputs_.empty() ? NcclColumns{} : outputs_.back().launch.columns);
    if (trial.rows.back().halves.empty()) return false;
  }
  Output& output = enter(Part::rows, line.place);
  output.table.start(line, output.launch.columns);
  return true;
}

bool NcclTextReader::read_footer(const Line& line) {
  if (outputs_.empty()) return false;
  if (const auto verdict = line.text_after("Out of bounds values")) {
    // A footer that is cut before its verdict proves nothing.
    if (!contains(*verdict, "OK") && !contains(*verdict, "FAILED") && line.cut) return true;
    Output& output = enter(Part::footer, line.place);
    ++output.footers;
    if (contains(*verdict, "FAILED") || line.count_after(": ", most_ranks) > 0) {
      output.launch.run.mark(Status::wrong_results,
                             fmt::format("it returned wrong data, and line {} says \"Out of bounds values {}\"",
                                         line.place.line, *verdict));
    }
    return true;
  }
  const auto name = line.text_after("Collective test concluded:");
  if (!name) return false;
  Observation& run = enter(Part::end, line.place).launch.run;
  if (run.test.empty() && !line.cut) run.test = first_word(*name);
  return true;
}

void NcclTextReader::fail(const Failure& failure, const Place& place) {
  const bool open = !outputs_.empty() && outputs_.back().footers == 0;
  const bool died_unheard = shell_.has_command() || (outputs_.empty() && failure.from_nccl_tests);
  if (!open && !died_unheard) return;
  Output& output = open ? outputs_.back() : enter(Part::version, place);
  // What follows a cancellation or a time-out is the launcher clearing up.
  if (output.launch.run.status == Status::ok) output.launch.run.mark(failure.status, failure.cause);
}

std::size_t NcclTextReader::count_without_mpi(std::size_t first) const {
  const Output& leader = outputs_[first];
  if (!lists_one_process(leader.launch)) return 0;
  const auto processes = static_cast<std::size_t>(leader.launch.command.processes.value_or(1));
  bool proven = false;
  std::size_t count = 0;
  std::size_t headers = 0;
  std::size_t footers = 0;
  int listings = 0;
  for (std::size_t index = first; index < std::min(outputs_.size(), first + most_interleaved); ++index) {
    const Output& output = outputs_[index];
    const bool twin = output.parameters.empty() || leader.parameters.empty() || output.parameters == leader.parameters;
    if (!twin || !lists_one_process(output.launch) || (index > first && output.launch.command.has_arguments)) break;
    const bool expected = headers == 0 || footers < headers || headers < processes || output.from_other_rank;
    if (!expected) break;
    headers += output.parameters.empty() ? 0 : 1;
    footers += output.footers;
    listings += count_of_rank_0(output.launch);
    proven = proven || output.from_other_rank || count_of_rank_0(output.launch) > 1 ||
             (output.footers > 1 && headers > 1) ||
             (headers > 1 && footers >= headers && (headers <= processes || output.parameters.empty()));
    ++count;
    if (headers == 0 && footers > 0) break;
  }
  // One table under a command for several processes: the others' output went elsewhere.
  if (processes > 1 && listings > 0 && !leader.launch.rows.empty()) {
    proven = proven || ranks_implied(leader.launch.rows, leader.launch.columns) <= leader.launch.ranks_per_process;
  }
  return proven ? count : 0;
}

std::vector<Observation> NcclTextReader::finish() && {
  for (Output& output : outputs_) output.launch.rows = std::move(output.table.rows);
  std::vector<Observation> runs;
  for (std::size_t index = 0; index < outputs_.size();) {
    const std::size_t twins = count_without_mpi(index);
    Output& output = outputs_[index];
    NcclLaunch& launch = output.launch;
    for (std::size_t twin = index + 1; twin < index + twins; ++twin) {
      append(launch.devices, outputs_[twin].launch.devices);
      append(launch.rows, outputs_[twin].launch.rows);
      if (!outputs_[twin].launch.rows.empty()) launch.columns = outputs_[twin].launch.columns;
    }
    index += std::max<std::size_t>(1, twins);
    if (twins > 0) {
      launch.run.mark(Status::no_mpi,
                      "each process ran alone as rank 0, so nothing crossed between them; rebuild the test with MPI=1, "
                      "and start it with the launcher of that MPI");
    }
    // The tests of 2015 have neither a line of parameters nor a footer.
    const bool needs_footer = !launch.columns.in_milliseconds || !output.parameters.empty();
    if (output.footers == 0 && needs_footer) {
      launch.run.mark(Status::truncated,
                      fmt::format("it is truncated: it ends after {} without the line \"Out of bounds values\"",
                                  counted(std::ssize(launch.rows), "row")));
    }
    runs.push_back(interpret(std::move(launch)));
  }
  return runs;
}

}  // namespace ringside
