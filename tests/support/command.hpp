#pragma once

// Runs predict-cli in the test's own process, with temporary files.

#include <filesystem>
#include <string>
#include <vector>

namespace ringside {

inline constexpr const char* example = SOURCE_DIR "/scenarios/8gpu_2node.toml";

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

[[nodiscard]] Outcome run_cli(std::vector<std::string> words);

[[nodiscard]] std::string contents_of(const std::filesystem::path& file);

/// A folder that lasts as long as this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }
  /// Returns the file's path.
  [[nodiscard]] std::string write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace ringside
