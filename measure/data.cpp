#include "measure/data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <sstream>

#include "core/interruption.hpp"
#include "measure/launch/job_log.hpp"
#include "measure/logs/debug_lines.hpp"
#include "measure/logs/formats.hpp"
#include "measure/logs/line.hpp"
#include "measure/logs/nccl_inference.hpp"
#include "measure/logs/rail_tests.hpp"
#include "measure/text_file.hpp"

namespace ringside {
namespace {

namespace fs = std::filesystem;

bool is_packed(const fs::path& file) {
  constexpr auto extensions =
      std::to_array<std::string_view>({".xz", ".zst", ".bz2", ".lz4", ".zip", ".7z", ".tar", ".tgz"});
  return std::ranges::count(extensions, file.extension().string()) > 0 || file.string().ends_with(".tar.gz");
}

/// ".log" of "a.log" and "a.log.gz".
fs::path text_extension(const fs::path& file) { return (file.extension() == ".gz" ? file.stem() : file).extension(); }

/// NCCL's lines name a host without its domain.
std::string short_name(const std::string& host) { return host.substr(0, host.find('.')); }

/// Of the label, time stamp or terminal code before each line, if the first line opens JSON with runs after one.
std::optional<std::size_t> width_of_json_prefix(std::string_view head) {
  std::string first;
  copy_plain(head.substr(0, head.find('\n')), first);
  const std::size_t width = first.find('{');
  return width != std::string::npos && is_json_of_runs(without_line_prefixes(head, width)) ? std::optional{width}
                                                                                           : std::nullopt;
}

FileContents read_any(Input& input, const Hints& hints, Warnings& warnings) {
  if (is_packed(input.name()))
    return {.why_none = "it is an archive, or packed by another program than gzip; unpack it", .may_be_lost_run = true};
  const std::string_view head = input.head();
  if (head.empty()) return {.why_none = "it is empty", .may_be_lost_run = true};
  if (contains(head.substr(0, 16), {"\0", 1})) {
    return {
        .why_none =
            "it is not UTF-8 text; unpack it if it is compressed, and save a workbook or UTF-16 as UTF-8 CSV or text",
        .may_be_lost_run = true};
  }
  if (is_json_of_runs(head)) return read_json(input);
  if (is_job_log(head)) return read_job_log(input);
  if (const auto width = width_of_json_prefix(head)) {
    std::istringstream plain{without_line_prefixes(input.rest(largest_json_file), *width)};
    Input again{plain, input.name()};
    return read_json(again);
  }
  if (is_csv_of_runs(head)) return read_csv(input, hints, warnings);
  const bool holds_json = is_json_of_runs(head.substr(std::min(head.find('{'), head.size())));
  FileContents log = read_text_log(input);
  if (!log.runs.empty() || !holds_json) return log;
  return {.why_none = "other text stands before its JSON; remove all before the first '{'", .may_be_lost_run = true};
}

void settle_collective(Observation& run, std::optional<Collective> given) {
  if (run.collective) return;
  const auto fits = [&](std::optional<Collective> guess) {
    return guess && std::ranges::count(run.possible_collectives, *guess) > 0;
  };
  const fs::path file = run.source.source;
  auto named = collective_mentioned(file.filename().string());
  if (!named) named = collective_mentioned(file.parent_path().filename().string());
  if (fits(given)) {
    run.collective = given;
  } else if (!given && fits(named)) {
    run.collective = named;
    run.note("the collective is taken from the name of the file or its folder");
  }
  if (run.collective) run.possible_collectives.clear();
}

void apply(const Hints& hints, Observation& run, Warnings& warnings) {
  settle_collective(run, hints.collective);
  const auto overruled = [&](std::string_view option) {
    warnings.add({run.source.source}, fmt::format("{} is ignored for the runs here that say otherwise", option));
  };
  if (hints.ranks && !run.ranks) run.set_ranks(*hints.ranks);
  if (hints.nodes && !run.nodes) run.nodes = std::min(*hints.nodes, run.ranks.value_or(*hints.nodes));
  if (run.ranks == 1) run.nodes = 1;
  if (const auto count = static_cast<int>(hints.hosts.size()); count > 0) {
    if (run.hosts.empty() && run.nodes.value_or(count) == count && run.ranks.value_or(count) >= count) {
      run.hosts = hints.hosts;
      run.nodes = count;
    }
    if (!std::ranges::is_permutation(run.hosts, hints.hosts)) overruled("--run-hosts");
  }
  if (hints.collective && run.collective != hints.collective) overruled("--collective");
  if (hints.ranks && run.ranks != hints.ranks) overruled("--ranks");
  if (hints.nodes && run.nodes != hints.nodes) overruled("--nodes");
}

class Collector {
 public:
  Collector(const Hints& hints, Warnings& warnings) : hints_{hints}, warnings_{warnings} {}

  void add_stream(std::istream& stream, const std::string& name) {
    Input input{stream, name};
    FileContents contents = read_any(input, hints_, warnings_);
    if (contents.debug_log) data_.debug_logs.push_back(*std::move(contents.debug_log));
    for (const auto& [pod, node] : contents.node_of_pod) pods_.emplace(pod, PodPlace{node, name});
    if (contents.runs.empty()) data_.skipped.push_back({name, std::move(contents.why_none), contents.may_be_lost_run});
    std::ranges::move(contents.runs, std::back_inserter(data_.runs));
  }

  void add_path(const fs::path& path) {
    std::error_code failure;
    if (fs::is_directory(path, failure)) {
      add_folder(path);
      return;
    }
    const auto identity = fs::canonical(path, failure);
    if (!failure && !seen_.insert(identity).second) {
      data_.skipped.push_back({path.string(), "it was already read"});
      return;
    }
    add_stream(*open_text(path), path.string());
  }

  [[nodiscard]] Data finish() && {
    std::set<fs::path> extensions;
    for (const Observation& run : data_.runs) extensions.insert(text_extension(run.source.source));
    for (SkippedFile& file : data_.skipped)
      file.may_be_lost_run &= extensions.contains(text_extension(file.name)) || is_packed(file.name);
    if (!data_.debug_logs.empty()) attach_debug_files();
    join_rail_tests(data_.runs);
    if (!pods_.empty()) std::ranges::for_each(data_.runs, [&](Observation& run) { replace_pods(run); });
    return std::move(data_);
  }

 private:
  struct PodPlace {
    std::string node;
    fs::path list;
  };

  /// A job that is submitted again has pods of the same names, so the list nearest to the log counts.
  [[nodiscard]] std::optional<std::string> node_of(const std::string& pod, const fs::path& log) const {
    std::map<std::size_t, std::set<std::string>> by_nearness;
    const auto [first, end] = pods_.equal_range(short_name(pod));
    for (const auto& [name, place] : std::ranges::subrange(first, end)) {
      by_nearness[std::ranges::mismatch(log.native(), place.list.native()).in1 - log.native().begin()].insert(
          place.node);
    }
    if (by_nearness.empty()) return std::nullopt;
    if (const std::set<std::string>& nodes = by_nearness.rbegin()->second; nodes.size() == 1) return *nodes.begin();
    throw InputError{
        {log},
        fmt::format("its pod {} is on different nodes in several lists; put each log in a folder with its own list",
                    pod)};
  }

  void replace_pods(Observation& run) const {
    std::vector<std::string> nodes;
    for (const std::string& host : run.hosts) {
      const std::string node = node_of(host, run.source.source).value_or(host);
      if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
    }
    if (nodes.size() < run.hosts.size())
      run.note("several of its pods shared a node, and are still counted as a node each");
    run.hosts = std::move(nodes);
  }

  /// NCCL_DEBUG_FILE gives each process a file. It belongs to the run that lists that process, or else to the one run
  /// in its folder that lists no processes and fits it.
  void attach_debug_files() {
    std::multimap<std::string, Observation*> runs_on;
    for (Observation& run : data_.runs) {
      for (const std::string& host : run.hosts) runs_on.emplace(short_name(host), &run);
    }
    std::map<std::string, std::string> owner_of;
    std::erase_if(data_.debug_logs, [&](const Observation& file) {
      std::vector<Observation*> owners;
      const auto [first, end] = runs_on.equal_range(file.hosts.empty() ? "" : short_name(file.hosts.front()));
      for (const auto& [host, run] : std::ranges::subrange(first, end)) {
        if (belongs_to(file, *run)) owners.push_back(run);
      }
      // In containers, the same process numbers come up in every launch.
      if (owners.size() > 1) std::erase_if(owners, [&](const Observation* run) { return !are_neighbours(file, *run); });
      for (Observation* run : owners) add_debug_facts(file, *run);
      if (!owners.empty()) owner_of[file.source.source] = owners.front()->source.source;
      return !owners.empty();
    });
    for (SkippedFile& file : data_.skipped) {
      if (const auto owner = owner_of.find(file.name); owner != owner_of.end())
        file = {file.name, "it is a debug file, and counts as evidence for " + owner->second};
    }
  }

  static bool are_neighbours(const Observation& file, const Observation& run) {
    return fs::path{file.source.source}.parent_path() == fs::path{run.source.source}.parent_path();
  }

  static bool belongs_to(const Observation& file, const Observation& run) {
    if (file.status != Status::ok && run.status == Status::ok) return false;
    if (!run.process_ids.empty()) return std::ranges::includes(run.process_ids, file.process_ids);
    return are_neighbours(file, run) && (!file.ranks || file.ranks == run.ranks);
  }

  void add_folder(const fs::path& folder) {
    std::error_code failure;
    if (!seen_.insert(fs::canonical(folder, failure)).second) return;
    std::vector<fs::path> paths{fs::directory_iterator{folder, failure}, {}};
    if (failure)
      throw InputError{{folder.string()}, fmt::format("cannot be listed ({}); check the path", failure.message())};
    std::ranges::sort(paths);
    for (const fs::path& path : paths) {
      stop_if_asked();
      if (path.filename().string().starts_with('.')) {
        data_.skipped.push_back({path.string(), "it is hidden"});
      } else if (fs::is_regular_file(path, failure) || fs::is_directory(path, failure)) {
        add_path(path);
      } else {
        data_.skipped.push_back({path.string(), "it is not a plain file"});
      }
    }
  }

  const Hints& hints_;
  Warnings& warnings_;
  Data data_;
  std::set<fs::path> seen_;
  std::multimap<std::string, PodPlace> pods_;
};

[[noreturn]] void refuse_nothing(std::span<const std::string> paths, const std::vector<SkippedFile>& skipped) {
  std::vector<std::string> reasons;
  reasons.reserve(skipped.size());
  for (const SkippedFile& file : skipped) reasons.push_back(fmt::format("{}: {}", file.name, file.reason));
  if (reasons.empty()) reasons.push_back(abridged(paths) + " holds no file");
  throw InputError{
      {},
      fmt::format(
          "found no run ({}). Give the output of nccl-tests, rccl-tests, OSU, Intel MPI Benchmarks or perftest, "
          "or a CSV with the columns collective, nodes, ranks, size_bytes, and time_us or busbw_GBps. For "
          "locate, add a column hosts, such as a;b",
          abridged(reasons))};
}

}  // namespace

Data read_data(std::span<const std::string> paths, const Hints& hints, std::istream& standard_input,
               Warnings& warnings) {
  Collector collector{hints, warnings};
  for (const std::string& path : paths) {
    stop_if_asked();
    if (path == "-") {
      collector.add_stream(standard_input, "standard input");
    } else {
      collector.add_path(path);
    }
  }
  Data data = std::move(collector).finish();
  if (data.runs.empty() && (data.debug_logs.empty() || !hints.debug_logs_suffice)) refuse_nothing(paths, data.skipped);
  for (const SkippedFile& file : data.skipped) {
    if (!data.runs.empty() && std::ranges::count(paths, file.name) > 0)
      warnings.add({file.name}, "skipped, because " + file.reason);
  }
  for (Observation& run : data.runs) {
    apply(hints, run, warnings);
    if (run.points.empty() && run.overheads.empty()) run.mark(Status::truncated, "it has no measurement");
  }
  return data;
}

std::optional<std::string> missing_fact(const Observation& run) {
  if (!run.overheads.empty()) return std::nullopt;
  if (!run.collective && run.possible_collectives.empty()) {
    return fmt::format("{} is not one of the collectives that Ringside knows",
                       run.test.empty() ? "its test" : run.test);
  }
  if (!run.collective) {
    std::vector<std::string> names;
    names.reserve(run.possible_collectives.size());
    for (const Collective collective : run.possible_collectives) names.emplace_back(collective_names[collective]);
    return fmt::format("it does not name its collective, and its figures fit {}; say which with --collective",
                       abridged(names, 4));
  }
  if (run.ranks) return std::nullopt;
  return fmt::format("it does not say how many ranks ran{}; give --ranks",
                     run.sizes_per_rank ? ", so its sizes are still those of one rank's share" : "");
}

}  // namespace ringside
