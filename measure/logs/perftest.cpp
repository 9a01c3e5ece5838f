#include "measure/logs/perftest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "measure/logs/mpi_test.hpp"
#include "measure/logs/shell.hpp"

namespace ringside {
namespace {

constexpr auto rdma_verbs = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"RDMA_Write", "write"}, {"RDMA_Write_imm", "write"}, {"RDMA_Read", "read"}, {"Send", "send"}});

constexpr auto perftest_errors = std::to_array<std::string_view>(
    {"Couldn't ", "Unable to ", "Failed to ", "Failed status", "Completion with error", " not found", "Did not detect",
     "is not active", "Port number", "Segmentation fault", "Connection refused"});

/// The rate of messages times their size must give the bandwidth within this share. A judgement: beyond the 4.9%
/// between a megabyte and a mebibyte.
constexpr double message_rate_leeway = 0.1;

/// The options that take no value. All others that are typed without '=' take the next word.
bool is_perftest_flag(std::string_view option) {
  if (option.starts_with("--")) {
    return contains(option, "=") ||
           !contains(
               " --ib-dev --size --iters --qp --port --ib-port --gid-index --duration --mtu --tx-depth --sl --tclass "
               "--connection --cq-mod --post_list --use_cuda --use_rocm --use_cuda_bus_id --source_ip ",
               fmt::format(" {} ", option));
  }
  return option.size() > 2 || contains("abeFNORzCHUV", option.substr(1));
}

/// "node1" of "root@node1:~#", "[ana@node1 ~]$" or ssh's "ana@node1".
std::string host_of_login(std::string_view word) {
  word.remove_prefix(word.find('@') + 1);
  const std::string_view host = word.substr(0, word.find_first_of(":]$#"));
  return std::string{is_plain_name(host) ? host : ""};
}

/// "node1" of pdsh's "node1: ...", or of PALS' label. A time of day before it is passed over.
std::string labelled_host(const Line& line) {
  const Words words = line.words();
  for (const std::string_view word : words.first(std::min<std::size_t>(words.size(), 3))) {
    if (!word.ends_with(':') || is_digit(word.front())) continue;
    const std::string_view name = word.substr(0, word.size() - 1);
    // The test's own labels, such as "address:", have no digit or follow another word.
    if (is_plain_name(name) && (word == words.front() || std::ranges::any_of(name, is_digit))) return std::string{name};
  }
  return "";
}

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

bool PerftestReader::read_command(const Line& line) {
  if (!contains(line.text(), "_bw")) return false;
  const std::vector<std::string> words = shell_words(line.text());
  const auto program = std::ranges::find_if(words, [](std::string_view word) {
    word.remove_prefix(word.rfind('/') + 1);
    return word == "ib_write_bw" || word == "ib_read_bw" || word == "ib_send_bw";
  });
  if (program == words.end()) return false;
  Command command{.program = program->substr(program->rfind('/') + 1),
                  .device = option_of({program, words.end()}, {"-d", "--ib-dev"}).value_or(""),
                  .uses_gpu = contains(line.text(), "--use_cuda") || contains(line.text(), "--use_rocm")};
  std::string local = labelled_host(line);
  for (auto word = words.begin(); word != program; ++word) {
    if (contains(*word, "@") || (word != words.begin() && word[-1] == "ssh" && !word->starts_with('-')))
      local = host_of_login(*word);
  }
  if (!local.empty()) command.hosts.push_back(local);
  for (auto word = program + 1; word != words.end() && word->find_first_of("|>&#") == std::string::npos; ++word) {
    if (!word->starts_with('-')) {
      if (is_plain_name(*word) && !to_number(*word)) command.hosts.push_back(*word == "localhost" ? local : *word);
    } else if (!is_perftest_flag(*word) && word + 1 != words.end()) {
      ++word;
    }
  }
  // A script starts the server and then the client, before either prints.
  if (command.program == command_.program && command.hosts.size() < command_.hosts.size())
    command.hosts = command_.hosts;
  command_ = std::move(command);
  return true;
}

void PerftestReader::open(const Line& line, const std::string& source, std::string_view verb) {
  Command command = std::exchange(command_, {});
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
  // It died before its title.
  if (const std::string program = command_.program; !program.empty()) open(line, source, split(program, "_").at(1));
  const auto latest = latest_.find(source);
  if (latest == latest_.end()) return false;
  Observation& run = ends_[latest->second].run;
  // After its rows, only a failed transfer is its own error.
  if (!run.points.empty() && !is_said("Failed status") && !is_said("Completion with error")) return false;
  run.mark(Status::failed, "it failed, and " + quoted_line(line));
  return true;
}

bool PerftestReader::read(const Line& line) {
  if (read_command(line)) return false;
  if (line.text_after("initializing CUDA") || line.text_after("cuMemAlloc") || line.text_after("Using ROCm Device"))
    command_.uses_gpu = true;
  const bool is_title = line.text_after("BW Test").has_value();
  if (!is_title && ends_.empty() && command_.program.empty()) return false;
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
    std::erase(run.hosts, "");
  }
  return runs;
}

}  // namespace ringside
