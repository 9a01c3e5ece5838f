#include "trace/readers/trace_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <ostream>
#include <set>
#include <utility>

#include "core/interruption.hpp"
#include "core/name_ranges.hpp"
#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "measure/text_file.hpp"

namespace ringside {
namespace {

/// A judgement: a shorter wait needs no word.
constexpr Seconds time_between_reports{2};

/// What the threads that read have in common.
class Reading {
 public:
  Reading(std::size_t files, std::ostream& progress) : files_{files}, progress_{progress} {}

  void add_bytes(std::size_t count) {
    stop_if_asked();
    const std::scoped_lock lock{mutex_};
    read_ += bytes(static_cast<std::int64_t>(count));
    if (since_report_.elapsed() < time_between_reports) return;
    progress_ << fmt::format("trace: {} of {} read, {:.1f} GB so far\n", done_,
                             counted(static_cast<long long>(files_), "file"), read_.value() / 1e9)
              << std::flush;
    since_report_ = {};
  }

  void add_file(FileRecordings& read, const std::string& file) {
    const std::scoped_lock lock{mutex_};
    ++done_;
    for (Recording& recording : read.recordings) {
      limit_count(calls_ += recording.traced.calls.size(), most_traced_calls, "calls in all files", file);
      for (RecordedGroup& group : recording.groups) {
        if (group.ranks != nullptr) group.ranks = *lists_.insert(group.ranks).first;
      }
    }
  }

 private:
  struct ByRanks {
    bool operator()(const RankList& first, const RankList& second) const { return *first < *second; }
  };

  std::size_t files_;
  std::ostream& progress_;
  std::mutex mutex_;
  Stopwatch since_report_;
  Bytes read_;
  std::size_t done_ = 0;
  std::size_t calls_ = 0;
  std::set<RankList, ByRanks> lists_;
};

std::string shown_name(const std::string& file) {
  return file == "-" ? "standard input" : std::filesystem::path{file}.filename().string();
}

FileRecordings read_trace(std::istream& stream, const std::string& file, Reading& reading) {
  // Lines are reported in bulk, so that the threads seldom meet.
  constexpr std::size_t least_reported = 1 << 18;
  std::size_t unreported = 0;
  const OnRead on_read = [&](std::size_t count) {
    unreported += count;
    if (unreported >= least_reported) reading.add_bytes(std::exchange(unreported, 0));
  };
  Input input{stream, file};
  const std::string_view head = trimmed(input.head());
  if (head.empty()) return {.why_none = "it is empty", .damage = contains(shown_name(file), ".json") ? "is empty" : ""};
  if (contains(head.substr(0, 512), {"\0", 1})) {
    return {.why_none =
                "it is not UTF-8 text, plain or gzipped; unpack an archive, and note that Nsight, Chakra and pickles "
                "are not read"};
  }
  const bool is_json = head.starts_with('{') || (head.starts_with('[') && trimmed(head.substr(1)).starts_with('{'));
  FileRecordings read =
      is_json && !is_inspector_log(head) ? read_kineto(input, on_read) : read_nccl_records(input, on_read);
  reading.add_file(read, file);
  return read;
}

[[noreturn]] void refuse_no_trace(std::span<const std::string> files, std::span<const FileRecordings> read) {
  std::vector<std::string> reasons;
  reasons.reserve(files.size());
  for (std::size_t index = 0; index < files.size(); ++index)
    reasons.push_back(fmt::format("{}: {}", shown_name(files[index]), read[index].why_none));
  throw InputError{
      {},
      fmt::format("found no trace ({}). Give the JSON of the PyTorch profiler, the logs of NCCL Inspector, "
                  "or a log with NCCL_DEBUG=INFO and NCCL_DEBUG_SUBSYS=INIT,COLL",
                  files.empty() ? "there is no file" : abridged(reasons))};
}

/// The files at and below the paths, in order of name.
std::vector<std::string> trace_files(std::span<const std::string> paths) {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  std::error_code failure;
  for (const std::string& path : paths) {
    if (!fs::is_directory(path, failure)) {
      files.push_back(path);
      continue;
    }
    const auto first = std::ssize(files);
    fs::recursive_directory_iterator entry{path, failure};
    for (; !failure && entry != fs::recursive_directory_iterator{}; entry.increment(failure)) {
      std::error_code dangling;
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file(dangling)) {
        files.push_back(entry->path());
      }
    }
    if (failure) throw InputError{{path}, fmt::format("cannot be listed ({}); check the path", failure.message())};
    std::sort(files.begin() + first, files.end(), naturally_less);
  }
  std::set<fs::path> seen;
  std::erase_if(files, [&](const std::string& file) {
    const fs::path identity = fs::canonical(file, failure);
    return !failure && !seen.insert(identity).second;
  });
  return files;
}

}  // namespace

TracedJob read_traces(const TraceSources& sources, Warnings& warnings) {
  const std::vector<std::string> files = trace_files(sources.paths);
  if (std::ranges::count(files, "-") > 1) throw InputError{{}, "standard input can be read only once; give one -"};
  Reading reading{files.size(), sources.progress};
  std::vector<FileRecordings> read(files.size());
  run_in_parallel(files.size(), sources.threads, [&](std::size_t index) {
    const std::string& file = files[index];
    read[index] = file == "-" ? read_trace(sources.standard_input, shown_name(file), reading)
                              : read_trace(*open_as_far_as_whole(file), file, reading);
  });
  if (std::ranges::all_of(read, [](const FileRecordings& each) { return each.recordings.empty(); }))
    refuse_no_trace(files, read);

  const std::set<std::string> named{sources.paths.begin(), sources.paths.end()};
  std::vector<Recording> recordings;
  std::vector<std::string> used;
  int lost = 0;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::string name = shown_name(files[index]);
    FileRecordings& file = read[index];
    if (!file.recordings.empty()) {
      used.push_back(files[index]);
    } else if (named.contains(files[index]) || contains(name, ".json") || !file.damage.empty()) {
      // Warnings go into reports, and a file's name may name a user.
      sources.progress << fmt::format("trace: skipped {}\n",
                                      is_plain_name(name) ? name : "a file with an unusual name");
      warnings.add({}, "a file is skipped, because " + file.why_none);
      lost += file.damage.empty() ? 0 : 1;
    }
    for (Recording& recording : file.recordings) {
      recording.file = name;
      recording.damage = file.damage;
      recordings.push_back(std::move(recording));
    }
  }
  TracedJob job = join_recordings(std::move(recordings), warnings);
  job.files = std::move(used);
  job.lost_files = lost;
  return job;
}

}  // namespace ringside
