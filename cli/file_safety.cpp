#include "cli/file_safety.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/file.hpp"

namespace ringside {
namespace {

namespace fs = std::filesystem;

struct Written {
  std::string option;
  std::string file;
};

std::vector<Written> files_written(const Arguments& arguments) {
  std::vector<Written> all{{"-o", arguments.output},
                           {"--report", arguments.report},
                           {"--trace", arguments.engine.trace},
                           {"--sbatch", arguments.measure.sbatch}};
  std::erase_if(all, [](const Written& each) { return each.file.empty(); });
  return all;
}

bool is_same_file(const std::string& first, const std::string& second) {
  std::error_code absent;
  return !fs::is_other(first, absent) && (first == second || fs::equivalent(first, second, absent));
}

}  // namespace

void protect_named_files(const Arguments& arguments) {
  std::vector<std::string> named{arguments.scenario, arguments.gpus_file, arguments.calibration, arguments.switches};
  if (arguments.command != Command::read) named.insert(named.end(), arguments.data.begin(), arguments.data.end());
  for (const Written& written : files_written(arguments)) {
    if (std::ranges::any_of(named, [&](const std::string& other) { return is_same_file(written.file, other); })) {
      throw InputError{{written.option},
                       fmt::format("'{}' is also named elsewhere on the command line; give a new name", written.file)};
    }
    named.push_back(written.file);
  }
}

void protect_measurements(const Arguments& arguments, std::span<const Observation> runs, Warnings& warnings) {
  std::set<std::string> sources;
  for (const Observation& run : runs) sources.insert(run.source.source);
  for (const Written& written : files_written(arguments)) {
    if (std::ranges::none_of(sources, [&](const std::string& other) { return is_same_file(written.file, other); }))
      continue;
    if (arguments.command != Command::read) {
      throw InputError{{written.option},
                       fmt::format("'{}' holds some of the measurements; give a new name", written.file)};
    }
    // Hidden, or its runs would count twice the next time that the folder is read.
    const fs::path file = written.file;
    keep_copy(file, fs::path{file}.replace_filename("." + file.filename().string()), warnings);
  }
}

void keep_copy(const std::string& file, const std::string& stem, Warnings& warnings) {
  std::error_code absent;
  if (!fs::is_regular_file(file, absent) || fs::file_size(file, absent) == 0) return;
  std::string kept = stem + ".bak";
  for (int number = 2; fs::exists(kept, absent); ++number) kept = fmt::format("{}.bak{}", stem, number);
  std::ifstream stream{file, std::ios::binary};
  if (!stream) throw InputError{{file}, "exists and cannot be read; give a new name"};
  replace_file(kept, std::string{std::istreambuf_iterator<char>{stream}, {}}, {file});
  warnings.add({file}, "existed; its earlier text is kept in " + kept);
}

}  // namespace ringside
