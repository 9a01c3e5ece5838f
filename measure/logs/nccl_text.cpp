#include "measure/logs/nccl_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/nccl_code.hpp"
#include "measure/benchmark.hpp"

namespace ringside {
namespace {

std::string up_to_space(std::string_view text) { return std::string{text.substr(0, text.find(' '))}; }

}  // namespace

NcclOutput& NcclTextReader::enter(Part part, const Place& place) {
  bool continues = false;
  if (!outputs_.empty()) {
    const Output& last = outputs_.back();
    const bool repeats = part == Part::devices || part >= Part::rows;
    // The oldest tests print a heading for each type and op.
    const bool next_table = part == Part::heading && last.reached == Part::rows && last.launch.columns.in_milliseconds;
    continues = part > last.reached || (part == last.reached && repeats) || next_table || part >= Part::footer;
  }
  if (!continues) {
    Output next{.launch = {.run = {.source = place, .tool = "nccl-tests"}, .command = commands_.take()}};
    if (outputs_.empty()) next.launch.debug = std::move(early_debug_);
    if (!outputs_.empty() && part == Part::rows) next.launch.columns = outputs_.back().launch.columns;
    next.began = part;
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
  if (const std::size_t warning = line.text().find("NCCL WARN"); warning != std::string_view::npos) {
    debug().read_warning(line.text());
    if (!outputs_.empty()) outputs_.back().last_warning = quoted_line(line, warning);
  }
  return read_worker_line(line) || read_table(line) || read_header(line) || read_device(line) || read_footer(line);
}

bool NcclTextReader::read_worker_line(const Line& line) {
  if (line.text_after(", a worker of Ringside")) {
    Observation& run = enter(Part::version, line.place).launch.run;
    run.backend = line.text_after(worker_names[Backend::mpi]) ? Backend::mpi : Backend::nccl;
    run.tool = worker_names[run.backend];
    return true;
  }
  if (outputs_.empty() || !worker_names.find(outputs_.back().launch.run.tool)) return false;
  NcclLaunch& launch = outputs_.back().launch;
  if (const auto fact = line.text_after("# Stack:"); fact && contains(*fact, "=")) {
    const std::string key{fact->substr(0, fact->find('='))};
    launch.run.stack[key] = fact->substr(key.size() + 1);
    if (key == "nccl") launch.run.nccl = up_to_space(launch.run.stack[key]);
  } else if (const auto setting = line.text_after("# Setting:")) {
    record_assignment(*setting, launch.run.env);
  } else if (const auto option = line.text_after("# Test option:"); option && contains(*option, "=")) {
    launch.run.test_options[std::string{option->substr(0, option->find('='))}] = option->substr(option->find('=') + 1);
  } else if (const auto algorithm = line.text_after("# Forced algorithm:")) {
    launch.forced_algorithm = *algorithm;
  } else if (const auto note = line.text_after("# Note:")) {
    launch.run.note(std::string{*note});
  } else {
    return false;
  }
  return true;
}

bool NcclTextReader::read_header(const Line& line) {
  if (const auto code = line.text_after("ccl-library="); code && line.has("version")) {
    Observation& run = enter(Part::version, line.place).launch.run;
    run.nccl = nccl_version_text(to_integer(leading_digits(*code)).value_or(0));
    if (line.has("rccl-tests")) run.tool = "rccl-tests";
  } else if (const auto name = line.text_after("Collective test starting:")) {
    enter(Part::name, line.place).launch.run.test = up_to_space(*name);
  } else if (line.text_after("nThread") && line.text_after("minBytes")) {
    Output& output = enter(Part::parameters, line.place);
    const auto count = [&](std::string_view marker) {
      const Words after = line.after(marker);
      return after.empty() ? 1 : to_count(after.front(), most_ranks_in_process).value_or(1);
    };
    output.parameters = line.text_after("nThread").value_or("");
    output.label = line.rank;
    output.launch.run.gpus_per_thread = count("nGpus");
    output.launch.ranks_per_process = count("nThread") * count("nGpus");
    output.announced.read(line);
    if (const auto shift = line.count_after("unalign:", most_ranks); shift > 0)
      output.launch.run.test_options["unalign"] = std::to_string(shift.value_or(0));
    if (line.count_after("agg iters:", most_ranks) > 1 || line.count_after("graph:", most_ranks) > 0) {
      output.launch.run.pacing = Pacing::batched;
    }
  } else if (line.text_after("Reducing maxBytes to") && !outputs_.empty()) {
    outputs_.back().announced.read(line);
  } else if (line.text_after("Blocking Enabled") && !outputs_.empty()) {
    outputs_.back().launch.run.pacing = Pacing::one_by_one;
  } else if (line.text().ends_with("Using devices") || line.text_after("# Using devices")) {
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
  if (rank.empty() || !to_integer(rank[0]) || slot.size() < 2) return false;
  // A paste may have lost its '#', or its bus addresses, but other programs name ranks and devices too.
  const bool has_bus = slot[1].starts_with('[');
  const bool has_process = line.has("Pid") && !host.empty();
  const bool is_marked_device = line.has("#") && has_bus && (oldest || !host.empty());
  if (!has_process && !is_marked_device) return false;
  NcclLaunch& launch = enter(Part::devices, line.place).launch;
  launch.devices.push_back({.rank = to_count(rank[0], most_ranks).value_or(0),
                            .group = line.count_after(" Group ", most_ranks).value_or(0),
                            .host = oldest || host[0] == "device" ? "" : std::string{host[0]},
                            .gpu = fmt::format("{}", fmt::join(slot.subspan(has_bus ? 2 : 1), " ")),
                            .index = to_count(slot[0], most_ranks).value_or(0),
                            .bus = std::string{has_bus ? slot[1] : ""}});
  if (const auto id = line.count_after("Pid ", most_ranks)) launch.run.process_ids.insert(*id);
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
    const bool has_count =
        to_count(leading_digits(trimmed(verdict->substr(verdict->find(':') + 1))), most_ranks).has_value();
    if (contains(*verdict, "FAILED") || (has_count && !contains(*verdict, "OK"))) {
      output.launch.run.mark(Status::wrong_results,
                             fmt::format("it returned wrong data, and line {} says \"Out of bounds values {}\"",
                                         line.place.line, *verdict));
    }
    return true;
  }
  const auto name = line.text_after("Collective test concluded:");
  if (!name) return false;
  Observation& run = enter(Part::end, line.place).launch.run;
  if (run.test.empty() && !line.cut) run.test = up_to_space(*name);
  return true;
}

void NcclTextReader::fail(const Failure& failure, const Place& place) {
  const bool open = !outputs_.empty() && outputs_.back().footers == 0;
  const bool last_is_good = outputs_.empty() || outputs_.back().launch.run.status == Status::ok;
  if (!open && (commands_.has_command() || (failure.from_nccl_tests && last_is_good))) {
    // A launch that died before its first line. Whatever header comes next is another's.
    enter(Part::version, place).reached = Part::heading;
  } else if (!open) {
    if (!outputs_.empty() && last_is_good && outputs_.back().launch.run.notes.empty()) {
      outputs_.back().launch.run.note("after its table was complete, " + failure.cause);
    }
    return;
  }
  // What follows a cancellation or a time-out is the launcher clearing up.
  Observation& run = outputs_.back().launch.run;
  if (run.status == Status::ok) run.mark(failure.status, failure.cause);
}

std::vector<Observation> NcclTextReader::finish() && { return sort_into_runs(std::move(outputs_)); }

}  // namespace ringside
