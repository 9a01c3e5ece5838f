#include "core/file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>

namespace ringside {
namespace {

namespace fs = std::filesystem;

/// Holds back the signals that would end the process between making a draft and renaming or removing it.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t ending;
    sigemptyset(&ending);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ}) sigaddset(&ending, signal);
    pthread_sigmask(SIG_BLOCK, &ending, &earlier_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

 private:
  sigset_t earlier_{};
};

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_whole(const fs::path& file, std::string_view text, fs::perms permissions = fs::perms::unknown) {
  std::FILE* stream = std::fopen(file.c_str(), "wbe");
  if (stream == nullptr) return last_error();
  // Some file systems have no permissions, and refuse.
  if (permissions != fs::perms::unknown) fchmod(fileno(stream), static_cast<mode_t>(permissions));
  // A network file system tells of a full disk only when it is synchronised. A pipe cannot be.
  const bool is_written = std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0 &&
                          (fsync(fileno(stream)) == 0 || errno == EINVAL);
  const std::error_code failure = is_written ? std::error_code{} : last_error();
  return std::fclose(stream) == 0 || failure ? failure : last_error();
}

std::error_code write_through_draft(const fs::path& named, std::string_view text) {
  std::error_code failure;
  const fs::path file = fs::weakly_canonical(named, failure);
  if (failure) return failure;
  // Readers of a folder skip hidden files, should SIGKILL leave this one.
  const fs::path draft =
      fs::path{file}.replace_filename(fmt::format(".{}.{}.partial", file.filename().string(), getpid()));
  const DeferredSignals deferred;
  std::error_code ignored;
  failure = write_whole(draft, text, fs::status(file, ignored).permissions());
  if (!failure) fs::rename(draft, file, failure);
  if (failure) fs::remove(draft, ignored);
  return failure;
}

}  // namespace

std::ifstream open_file(const fs::path& file) {
  std::error_code absent;
  if (fs::is_directory(file, absent))
    throw InputError{{file.string()}, "cannot be read (Is a directory); name a file in it"};
  std::ifstream stream{file, std::ios::binary};
  if (!stream)
    throw InputError{{file.string()}, fmt::format("cannot be read ({}); check the path", last_error().message())};
  return stream;
}

void replace_file(const fs::path& file, std::string_view text, const Place& place) {
  // Renaming would replace a device or a pipe, such as /dev/null, instead of writing to it.
  std::error_code absent;
  if (const auto failure = fs::is_other(file, absent) ? write_whole(file, text) : write_through_draft(file, text)) {
    throw InputError{place, fmt::format("cannot write '{}' ({}); check the folder and its free space", file.string(),
                                        failure.message())};
  }
}

}  // namespace ringside
