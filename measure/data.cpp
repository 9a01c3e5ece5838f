#include "measure/data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/file.hpp"
#include "core/interruption.hpp"
#include "measure/logs/formats.hpp"
#include "measure/logs/nccl_inference.hpp"

namespace ringside {
namespace {

namespace fs = std::filesystem;

FileContents read_any(Input& input, Warnings& warnings) {
  const std::string_view head = input.head();
  if (head.empty()) return {.why_none = "it is empty", .may_be_lost_run = true};
  if (contains(head.substr(0, 16), {"\0", 1})) {
    return {
        .why_none =
            "it is not UTF-8 text; unpack it if it is compressed, and save a workbook or UTF-16 as UTF-8 CSV or text",
        .may_be_lost_run = true};
  }
  if (is_json_of_runs(head)) return read_json(input);
  if (is_csv_of_runs(head)) return read_csv(input, warnings);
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
  if (hints.collective && run.collective != hints.collective) overruled("--collective");
  if (hints.ranks && run.ranks != hints.ranks) overruled("--ranks");
  if (hints.nodes && run.nodes != hints.nodes) overruled("--nodes");
}

class Collector {
 public:
  explicit Collector(Warnings& warnings) : warnings_{warnings} {}

  void add_stream(std::istream& stream, const std::string& name) {
    Input input{stream, name};
    FileContents contents = read_any(input, warnings_);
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
    std::ifstream stream = open_file(path);
    add_stream(stream, path.string());
  }

  [[nodiscard]] Data finish() && {
    std::set<fs::path> extensions;
    for (const Observation& run : data_.runs) extensions.insert(fs::path{run.source.source}.extension());
    for (SkippedFile& file : data_.skipped)
      file.may_be_lost_run &= extensions.contains(fs::path{file.name}.extension());
    return std::move(data_);
  }

 private:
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

  Warnings& warnings_;
  Data data_;
  std::set<fs::path> seen_;
};

[[noreturn]] void refuse_nothing(std::span<const std::string> paths, const std::vector<SkippedFile>& skipped) {
  std::vector<std::string> reasons;
  reasons.reserve(skipped.size());
  for (const SkippedFile& file : skipped) reasons.push_back(fmt::format("{}: {}", file.name, file.reason));
  if (reasons.empty()) reasons.push_back(abridged(paths) + " holds no file");
  throw InputError{
      {},
      fmt::format("found no run ({}). Give the output of nccl-tests, rccl-tests, OSU or Intel MPI Benchmarks, "
                  "or a CSV with the columns collective, nodes, ranks, size_bytes and time_us",
                  abridged(reasons))};
}

}  // namespace

Data read_data(std::span<const std::string> paths, const Hints& hints, std::istream& standard_input,
               Warnings& warnings) {
  Collector collector{warnings};
  for (const std::string& path : paths) {
    stop_if_asked();
    if (path == "-") {
      collector.add_stream(standard_input, "standard input");
    } else {
      collector.add_path(path);
    }
  }
  Data data = std::move(collector).finish();
  if (data.runs.empty()) refuse_nothing(paths, data.skipped);
  for (const SkippedFile& file : data.skipped) {
    if (std::ranges::count(paths, file.name) > 0) warnings.add({file.name}, "skipped, because " + file.reason);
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
