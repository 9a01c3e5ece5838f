#include "tests/support/command.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "cli/run.hpp"

namespace ringside {

std::string contents_of(const std::filesystem::path& file) {
  std::ifstream stream{file, std::ios::binary};
  return {std::istreambuf_iterator<char>{stream}, {}};
}

Outcome run_cli(std::vector<std::string> words) {
  std::ostringstream out;
  std::ostringstream err;
  std::istringstream in;
  const int status = run(std::move(words), in, out, err);
  return {status, out.str(), err.str()};
}

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "ringside-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error{"cannot create " + pattern};
  folder_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string& name, const std::string& text) const {
  std::ofstream{path(name), std::ios::binary} << text;
  return path(name);
}

}  // namespace ringside
