#include "measure/logs/perftest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "measure/logs/mpi_test.hpp"

namespace ringside {
namespace {

constexpr auto rdma_verbs = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"RDMA_Write", "write"}, {"RDMA_Write_imm", "write"}, {"RDMA_Read", "read"}, {"Send", "send"}});

constexpr auto perftest_errors = std::to_array<std::string_view>(
    {"Couldn't ", "Unable to ", "Failed to ", "Failed status", "Completion with error", " not found", "Did not detect",
     "is not active", "Port number", "Segmentation fault", "Connection refused"});

/// Those that only perftest prints, and before its title.
constexpr auto perftest_start_errors = std::to_array<std::string_view>(
    {"Couldn't set the link layer", "Couldn't get context for the device", "Unable to find the Infiniband/RoCE device",
     "Unable to init the socket connection", "Unable to open file descriptor for socket connection"});

/// The rate of messages times their size must give the bandwidth within this share. A judgement: beyond the 4.9%
/// between a megabyte and a mebibyte.
constexpr double message_rate_leeway = 0.1;

/// Where the sweep of -a ends.
constexpr Bytes last_size_of_sweep = mebibytes(8);

std::string address_in(const Line& line) {
  const Words words = line.after("address:");
  return fmt::format("{}", fmt::join(words.first(std::min<std::size_t>(words.size(), 6)), " "));
}

Observation start_rail_test(std::string test, std::string_view verb, const Place& place) {
  return {.source = place,
          .tool = "perftest",
          .test = std::move(test),
          .backend = Backend::mpi,
          .collective = Collective::sendrecv,
          .nodes = 2,
          .ranks = 2,
          .pacing = Pacing::batched,
          .test_options = {{"rdma", std::string{verb}}}};
}

}  // namespace

void PerftestReader::open(const Line& line, const std::string& source, std::string_view verb) {
  PerftestCommand command = std::exchange(command_, {});
  End end{start_rail_test(fmt::format("ib_{}_bw", verb), verb, line.place)};
  Observation& run = end.run;
  run.hosts = std::move(command.hosts);
  if (const std::string host = labelled_host(line); !host.empty() && std::ranges::count(run.hosts, host) == 0)
    run.hosts.insert(run.hosts.begin(), host);
  run.rail = command.device;
  run.device_buffers = command.uses_gpu;
  if (line.has("Bidirectional")) run.test_options["direction"] = "both";
  latest_[source] = ends_.size();
  ends_.push_back(std::move(end));
}

bool PerftestReader::read_setting(const Line& line, End& end) {
  Observation& run = end.run;
  if (const Words device = line.after("Device"); device.size() > 1 && device[0] == ":") {
    run.rail = device[1];
  } else if (line.text_after("local address:")) {
    if (run.local_address.empty()) run.local_address = address_in(line);
  } else if (line.text_after("remote address:")) {
    if (run.remote_address.empty()) run.remote_address = address_in(line);
  } else if (const auto unit = line.text_after("average["); unit && line.has("#iterations")) {
    // "MB/sec" is an older spelling of 2^20 bytes a second.
    end.unit = unit->starts_with("Gb") ? gigabytes_per_second(1.0 / 8) : mebibytes(1) / Seconds{1};
    end.prefix_words = line.words().size() - line.after("#iterations").size() - (line.has("#bytes") ? 2 : 1);
  } else {
    return false;
  }
  return true;
}

bool PerftestReader::read_row(const Line& line, End& end) {
  // The size, the iterations, the peak and the average bandwidth, and millions of messages a second.
  const std::vector<double> figures = line.leading_numbers(end.prefix_words);
  Observation& run = end.run;
  // A rule ends the table, so that the numbers of another program do not count.
  if (!run.points.empty() && (line.text_after("----------") || line.has("#"))) end.unit = {};
  if (end.unit == Bandwidth{} || figures.empty()) return false;
  if (line.cut && figures.size() < 5) run.mark(Status::truncated, "it is truncated: its last row is cut off");
  if (figures.size() < 5 || !to_integer(line.words()[end.prefix_words + 1])) return false;
  const Bytes size{figures[0]};
  const Bandwidth rate = end.unit * figures[3];
  const Seconds time = size / (rate / (run.test_options.contains("direction") ? 2 : 1));
  // The other end's copy of the row.
  if (!run.points.empty() && run.points.back().size == size && run.points.back().time == time) return true;
  const double by_messages = size / microseconds(1 / figures[4]) / rate;
  if (figures[3] >= 1 && figures[4] > 0 && !line.cut && std::abs(by_messages - 1) > message_rate_leeway)
    run.note("its bandwidth and its rate of messages disagree, as if it was edited; the bandwidth is used");
  if (figures[3] <= 0 && size > kibibytes(1))
    run.mark(Status::failed, fmt::format("it moved no data at line {}", line.place.line));
  add_mpi_point(size.value(), time, run);
  return true;
}

bool PerftestReader::read_failure(const Line& line, const std::string& source) {
  const auto is_said = [&](std::string_view words) { return contains(line.text(), words); };
  if (std::ranges::none_of(perftest_errors, is_said)) return false;
  auto latest = latest_.find(source);
  const bool is_between_tests = latest == latest_.end() || !ends_[latest->second].run.points.empty();
  if (!command_.verb.empty() || (is_between_tests && std::ranges::any_of(perftest_start_errors, is_said))) {
    // It died before its title.
    open(line, source, std::string{command_.verb.empty() ? "write" : command_.verb});
    latest = latest_.find(source);
  }
  if (latest == latest_.end()) return false;
  Observation& run = ends_[latest->second].run;
  // After its rows, only a failed transfer is its own error.
  if (!run.points.empty() && !is_said("Failed status") && !is_said("Completion with error")) return false;
  run.mark(Status::failed, "it failed, and " + quoted_line(line));
  return true;
}

bool PerftestReader::read(const Line& line) {
  if (std::optional<PerftestCommand> command = perftest_command_in(line)) {
    // A script starts the server and then the client, before either prints.
    if (command->verb == command_.verb && command->hosts.size() < command_.hosts.size())
      command->hosts = command_.hosts;
    command_ = *std::move(command);
    return false;
  }
  if (line.text_after("initializing CUDA") || line.text_after("cuMemAlloc") || line.text_after("Using ROCm Device"))
    command_.uses_gpu = true;
  const bool is_title = line.text_after("BW Test").has_value();
  if (!is_title && ends_.empty() && command_.verb.empty() && !line.has("Couldn't") && !line.has("Unable")) return false;
  const std::string source = fmt::format("{} {}", labelled_host(line), line.rank.value_or(0));
  for (const auto& [title, verb] : rdma_verbs) {
    if (!is_title || !line.has(title)) continue;
    open(line, source, verb);
    return true;
  }
  // Its tests of latency and of atomics print the same settings.
  if (is_title || line.text_after("Latency Test")) latest_.erase(source);
  if (const auto latest = latest_.find(source); latest != latest_.end()) {
    End& end = ends_[latest->second];
    if (read_setting(line, end) || read_row(line, end)) return true;
  }
  return read_failure(line, source);
}

std::vector<Observation> PerftestReader::finish() && {
  std::vector<Observation> runs;
  for (End& end : ends_) {
    Observation& run = runs.emplace_back(std::move(end.run));
    if (run.device_buffers) run.test_options["buffers"] = "device";
    const bool is_sweep = run.points.size() > 1 && run.points.front().size < run.points.back().size;
    if (is_sweep && end.unit > Bandwidth{} && run.points.back().size < last_size_of_sweep)
      run.mark(Status::truncated, "it is truncated: its sweep ends before 8 MiB, and without the closing rule");
  }
  return runs;
}

}  // namespace ringside
