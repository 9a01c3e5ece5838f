#include "measure/launch/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "core/environment.hpp"
#include "core/text.hpp"

namespace ringside {
namespace {

std::string quoted(const std::string& word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("-_./:=,+@%", {&letter, 1});
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? std::string{R"('\'')"} : std::string{letter};
  return text + "'";
}

bool is_executable(const std::filesystem::path& file) {
  std::error_code absent;
  return std::filesystem::is_regular_file(file, absent) && access(file.c_str(), X_OK) == 0;
}

}  // namespace

std::string CommandLine::text() const {
  std::vector<std::string> parts;
  parts.reserve(env.size() + words.size());
  for (const auto& [name, value] : env) parts.push_back(name + "=" + quoted(value));
  for (const std::string& word : words) parts.push_back(quoted(word));
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string find_program(const std::string& name) {
  if (contains(name, "/"))
    return is_executable(name) ? std::filesystem::absolute(name).lexically_normal().string() : "";
  const std::string path = environment_variable("PATH");
  for (const std::filesystem::path folder : split(path, ":")) {
    if (is_executable(folder / name)) return std::filesystem::absolute(folder / name);
  }
  return "";
}

}  // namespace ringside
