// Reads the calls that NCCL itself records: the Inspector's JSON lines, and the COLL lines of NCCL_DEBUG=INFO.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "core/datatype.hpp"
#include "measure/logs/debug_lines.hpp"
#include "measure/logs/line.hpp"
#include "trace/readers/recording.hpp"

namespace ringside {
namespace {

using Record = nlohmann::json;

/// What a file says of one process, which is a rank for each of its GPUs.
struct LoggedProcess {
  Recording recording;
  std::map<std::string, int, std::less<>> groups;  ///< by what the process itself calls each communicator
  std::map<int, int> gpu_of_group;
  std::set<int> gpus;
  Seconds first_written{HUGE_VAL};
  Seconds last_written{-HUGE_VAL};
};

/// Of the calls that were made, by the gaps in their numbers. Before 2.30 the Inspector writes only a sample.
double recorded_share(std::span<const TracedCall> calls) {
  std::map<std::pair<int, std::optional<Collective>>, std::pair<std::int64_t, std::int64_t>> ranges;
  double recorded = 0;
  for (const TracedCall& call : calls) {
    if (call.sequence == no_index) continue;
    auto& [first, last] = ranges.try_emplace({call.group, call.collective}, call.sequence, call.sequence).first->second;
    first = std::min(first, call.sequence);
    last = std::max(last, call.sequence);
    ++recorded;
  }
  double made = 0;
  for (const auto& [kind, range] : ranges) made += static_cast<double>(range.second - range.first + 1);
  return recorded / std::max({1.0, made, recorded});
}

class Processes {
 public:
  Processes(TraceFormat format, std::string file) : format_{format}, file_{std::move(file)} {}

  LoggedProcess& of(std::string_view host, std::int64_t id) {
    const auto [entry, is_new] = processes_.try_emplace({id, std::string{host}});
    if (!is_new) return entry->second;
    limit_count(processes_.size(), most_traced_ranks, "ranks", file_);
    entry->second.recording = {.format = format_,
                               .process = {id, 0},
                               .traced = {.host = std::string{is_plain_name(host) ? host : ""}, .has_clock = false},
                               .peers_count_in_group = true};
    return entry->second;
  }

  /// Null if no process of that id has the communicator.
  LoggedProcess* owner_of(std::string_view handle, std::int64_t id) {
    const auto owner = owners_.find({id, std::string{handle}});
    return owner == owners_.end() ? nullptr : owner->second;
  }

  int group(LoggedProcess& process, std::string_view handle) {
    if (const auto known = process.groups.find(handle); known != process.groups.end()) return known->second;
    const auto number = static_cast<int>(process.groups.size());
    limit_count(number, most_groups_of_rank, "communicators", file_);
    process.groups.emplace(handle, number);
    process.recording.groups.push_back({.stream = number});
    owners_[{process.recording.process.first, std::string{handle}}] = &process;
    return number;
  }

  void add(TracedCall call, Bytes counted_size, Recording& recording) {
    // NCCL counts one rank's share wherever the buffer is made of shares.
    const bool is_share = call.collective && splits_by_rank(*call.collective);
    call.size = counted_size * (is_share ? recording.groups[call.group].size : 1);
    if (!call.collective || call.size > largest_size) return;
    call.step = 0;
    recording.traced.calls.push_back(call);
    limit_count(++calls_, most_traced_calls, "calls", file_);
  }

  [[nodiscard]] std::vector<Recording> finish() && {
    std::vector<Recording> all;
    for (auto& [name, process] : processes_) split_by_gpu(process, all);
    return all;
  }

 private:
  /// Where the log does not say whose a communicator is, the GPUs have made them in turn.
  static void split_by_gpu(LoggedProcess& process, std::vector<Recording>& all) {
    const std::vector<RecordedGroup> groups = std::exchange(process.recording.groups, {});
    const std::vector<TracedCall> calls = std::exchange(process.recording.traced.calls, {});
    process.recording.traced.logged_span =
        std::max(Seconds{}, process.last_written - process.first_written) * recorded_share(calls);
    const std::vector<int> gpus{process.gpus.begin(), process.gpus.end()};
    std::map<int, Recording> by_gpu;
    std::vector<std::pair<Recording*, int>> places;
    for (int number = 0; number < std::ssize(groups); ++number) {
      const int gpu = process.gpu_of_group.try_emplace(number, gpus[number % gpus.size()]).first->second;
      Recording& recording = by_gpu.try_emplace(gpu, process.recording).first->second;
      recording.process.second = gpu;
      places.emplace_back(&recording, static_cast<int>(recording.groups.size()));
      recording.groups.push_back(groups[number]);
    }
    for (const TracedCall& call : calls) {
      const auto [recording, number] = places[call.group];
      recording->traced.calls.emplace_back(call).group = number;
    }
    for (auto& [gpu, recording] : by_gpu) {
      if (!recording.traced.calls.empty()) all.push_back(std::move(recording));
    }
  }

  TraceFormat format_;
  std::string file_;
  std::map<std::pair<std::int64_t, std::string>, LoggedProcess> processes_;
  std::map<std::pair<std::int64_t, std::string>, LoggedProcess*> owners_;
  std::size_t calls_ = 0;
};

/// Throws if the key is missing, or is no number from 0 to `most`.
std::int64_t whole_in(const Record& object, const std::string& key, double most) {
  const auto number = object.at(key).get<double>();
  if (number < 0 || number > most) throw std::out_of_range{key};
  return static_cast<std::int64_t>(number);
}

/// Returns false for a record whose time is only that of enqueueing the call.
bool read_inspector_record(std::string_view line, Processes& processes) {
  constexpr double largest_count = 1e18;
  const Record record = Record::parse(line);
  const Record& header = record.at("header");
  const Record& metadata = record.at("metadata");
  const std::string kind = record.contains("p2p_perf") ? "p2p" : "coll";
  const Record& timing = record.at(kind + "_perf");
  const std::string source = timing.value(kind + "_timing_source", "kernel_gpu");
  if (source == "collective_cpu") return false;
  TracedCall call{
      .duration = microseconds(static_cast<double>(whole_in(timing, kind + "_exec_time_us", largest_count))),
      .size_known = source == "kernel_gpu" ? SizeKnown::exactly : SizeKnown::roughly};
  call.exposed = call.after_compute = call.duration;
  name_call(timing.at(kind).get<std::string>(), call);
  if (kind == "p2p") {
    call.peer = static_cast<int>(whole_in(timing, "p2p_peer", most_traced_ranks));
  } else {
    call.sequence = whole_in(timing, "coll_sn", largest_count);
  }
  const Bytes size = bytes(whole_in(timing, kind + "_msg_size_bytes", largest_size.value()));
  const auto ranks = static_cast<int>(whole_in(header, "n_ranks", most_traced_ranks));
  const RecordedGroup group{.name = header.at("id").get<std::string>(),
                            .size = ranks,
                            .own_rank = static_cast<int>(whole_in(header, "rank", ranks - 1))};
  LoggedProcess& process =
      processes.of(metadata.at("hostname").get<std::string>(), whole_in(metadata, "pid", largest_count));
  std::vector<RecordedGroup>& groups = process.recording.groups;
  call.group = processes.group(process, fmt::format("{} {}", group.name, group.own_rank.value_or(0)));
  if (!process.gpu_of_group.contains(call.group)) {
    // The Inspector names no GPU, but a process with several is several ranks of one communicator.
    const auto gpu = static_cast<int>(std::ranges::count(groups, group.name, &RecordedGroup::name));
    process.gpus.insert(process.gpu_of_group[call.group] = gpu);
    groups[call.group] = group;
  }
  if (metadata.contains("dump_timestamp_us")) {
    const Seconds written = microseconds(static_cast<double>(whole_in(metadata, "dump_timestamp_us", largest_count)));
    process.first_written = std::min(process.first_written, written);
    process.last_written = std::max(process.last_written, written);
  }
  processes.add(call, size, process.recording);
  return true;
}

/// "host:pid:tid [gpu]" stands before the marker. That GPU is the calling thread's, which need not be the call's.
LoggedProcess* process_of(const Line& line, std::string_view handle, Processes& processes) {
  const auto words = split(line.text().substr(0, line.text().find(info_marker)), " []");
  if (words.size() < 2) return nullptr;
  const auto parts = split(words[words.size() - 2], ":");
  const auto gpu = to_integer(words.back());
  const auto id = parts.size() < 3 ? std::nullopt : to_integer(parts[parts.size() - 2]);
  if (!id || !gpu || *gpu > most_traced_ranks) return nullptr;
  // In the middle of a row that the program prints, the host's name has a number stuck to it.
  LoggedProcess* process = words.size() > 2 && to_number(words.front()) ? processes.owner_of(handle, *id) : nullptr;
  if (process == nullptr) process = &processes.of(parts[parts.size() - 3], *id);
  process->gpus.insert(static_cast<int>(*gpu));
  return process;
}

void read_log_line(const Line& line, Processes& processes) {
  const Words handle = line.after("comm");
  LoggedProcess* process = handle.empty() ? nullptr : process_of(line, handle.front(), processes);
  if (process == nullptr) return;
  const int number = processes.group(*process, handle.front());
  RecordedGroup& group = process->recording.groups[number];
  if (!line.has("opCount")) {
    if (const auto gpu = line.count_after(" cudaDev ", most_traced_ranks)) process->gpu_of_group[number] = *gpu;
    group.own_rank = line.count_after(" rank ", most_traced_ranks - 1);
    group.size = line.count_after(" nranks ", most_traced_ranks).value_or(0);
    if (const Words id = line.after("commId"); !id.empty()) group.name = id.front();
    return;
  }
  const Words count = line.after("count");
  const auto elements = count.empty() ? std::nullopt : to_integer(count.front());
  const auto type = line.count_after(" datatype ", static_cast<int>(datatype_names.words.size()) - 1);
  const auto ranks = line.count_after("[nranks=", most_traced_ranks);
  if (!elements || !type || !ranks) return;
  group.size = *ranks;
  TracedCall call{.group = number, .size_known = SizeKnown::exactly};
  name_call(line.after("INFO").front(), call);
  if (call.role != SendRole::none) call.peer = line.count_after(" root ", most_traced_ranks).value_or(no_index);
  processes.add(call, element_size(static_cast<Datatype>(*type)) * static_cast<double>(*elements), process->recording);
}

FileRecordings read_inspector(Input& input, const OnRead& on_read) {
  Processes processes{TraceFormat::inspector, input.name()};
  FileRecordings read;
  std::size_t untimed = 0;
  while (const auto line = input.next_line()) {
    on_read(line->size());
    try {
      if (!trimmed(*line).empty()) untimed += read_inspector_record(*line, processes) ? 0 : 1;
    } catch (const InputError&) {
      throw;
    } catch (const std::exception&) {
      if (!read.damage.empty()) continue;
      read.damage =
          fmt::format("{} in line {}", input.line_is_cut() ? "is cut off" : "has a damaged record", input.place().line);
    }
  }
  read.recordings = std::move(processes).finish();
  for (Recording& recording : read.recordings) recording.traced.is_cut_off = !read.damage.empty();
  read.why_none = untimed > 0
                      ? "its times are those of enqueueing the calls; set NCCL_INSPECTOR_REQUIRE_KERNEL_TIMING=1"
                      : "it has no whole record of the Inspector";
  return read;
}

}  // namespace

bool is_inspector_log(std::string_view head) {
  const std::string_view first = trimmed(head).substr(0, trimmed(head).find('\n'));
  return first.starts_with('{') && contains(first, R"("n_ranks")");
}

FileRecordings read_nccl_records(Input& input, const OnRead& on_read) {
  if (is_inspector_log(input.head())) return read_inspector(input, on_read);
  Processes processes{TraceFormat::coll_lines, input.name()};
  Line line;
  while (const auto text = input.next_line()) {
    on_read(text->size());
    if (!contains(*text, ": opCount ") && !contains(*text, "Init COMPLETE")) continue;
    line.assign(*text, {}, input.line_is_cut());
    if (contains(line.text(), info_marker) && !line.after("INFO").empty()) read_log_line(line, processes);
  }
  return {std::move(processes).finish(),
          "it is no JSON of the profiler or the Inspector, and has no COLL line of NCCL"};
}

}  // namespace ringside
