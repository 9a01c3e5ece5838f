#include "measure/text_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "core/file.hpp"

namespace ringside {
namespace {

class GzipStream : private std::streambuf, public std::istream {
 public:
  GzipStream(const std::filesystem::path& file, bool ends_at_damage)
      : std::istream{this}, file_{gzopen(file.c_str(), "rbe"), gzclose}, ends_at_damage_{ends_at_damage} {}

 private:
  std::streambuf::int_type underflow() override {
    const int count = std::max(0, gzread(file_.get(), buffer_.data(), static_cast<unsigned>(buffer_.size())));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (file_ == nullptr || (status != Z_OK && !ends_at_damage_)) throw std::ios::failure{"gzread"};
    setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
    return count == 0 ? std::char_traits<char>::eof() : std::char_traits<char>::to_int_type(buffer_.front());
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  bool ends_at_damage_;
  std::array<char, 1 << 16> buffer_{};
};

}  // namespace

std::unique_ptr<std::istream> open_text(const std::filesystem::path& file) {
  auto plain = std::make_unique<std::ifstream>(open_file(file));
  if (file.extension() == ".gz") return std::make_unique<GzipStream>(file, false);
  return plain;
}

std::unique_ptr<std::istream> open_as_far_as_whole(const std::filesystem::path& file) {
  // It gives the system's reason for a failure, and keeps a pipe open until zlib has it.
  const std::ifstream checked = open_file(file);
  return std::make_unique<GzipStream>(file, true);
}

}  // namespace ringside
