#include "measure/text_file.hpp"

#include <zlib.h>

#include <array>
#include <fstream>

#include "core/file.hpp"

namespace ringside {
namespace {

class GzipStream : private std::streambuf, public std::istream {
 public:
  explicit GzipStream(const std::filesystem::path& file)
      : std::istream{this}, file_{gzopen(file.c_str(), "rbe"), gzclose} {}

 private:
  std::streambuf::int_type underflow() override {
    const int count = gzread(file_.get(), buffer_.data(), static_cast<unsigned>(buffer_.size()));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (count < 0 || status != Z_OK) throw std::ios::failure{"gzread"};
    setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
    return count == 0 ? std::char_traits<char>::eof() : std::char_traits<char>::to_int_type(buffer_.front());
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::array<char, 1 << 16> buffer_{};
};

}  // namespace

std::unique_ptr<std::istream> open_text(const std::filesystem::path& file) {
  auto plain = std::make_unique<std::ifstream>(open_file(file));
  if (file.extension() == ".gz") return std::make_unique<GzipStream>(file);
  return plain;
}

}  // namespace ringside
