#include "api/file_safety.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/file.hpp"

namespace ringside {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const std::string& first, const std::string& second) {
  std::error_code absent;
  return !fs::is_other(first, absent) && (first == second || fs::equivalent(first, second, absent));
}

}  // namespace

void protect_named_files(std::span<const WrittenFile> written, std::vector<std::string> named) {
  for (const WrittenFile& each : written) {
    if (std::ranges::any_of(named, [&](const std::string& other) { return is_same_file(each.file, other); })) {
      throw InputError{{each.option},
                       fmt::format("'{}' is also named elsewhere on the command line; give a new name", each.file)};
    }
    named.push_back(each.file);
  }
}

std::optional<WrittenFile> source_among(std::span<const WrittenFile> written, std::span<const Observation> runs) {
  std::set<std::string> sources;
  for (const Observation& run : runs) sources.insert(run.source.source);
  for (const WrittenFile& each : written) {
    if (std::ranges::any_of(sources, [&](const std::string& source) { return is_same_file(each.file, source); }))
      return each;
  }
  return std::nullopt;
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
