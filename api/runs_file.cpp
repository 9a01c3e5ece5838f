#include "api/runs_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "core/date.hpp"
#include "core/file.hpp"
#include "diagnose/damage.hpp"
#include "measure/data.hpp"
#include "measure/runs_table.hpp"
#include "render/format.hpp"

namespace ringside {
namespace {

namespace fs = std::filesystem;

constexpr const char* unfinished_key = "unfinished_plan";

std::string head_of(const std::string& file) {
  std::string head(256, '\0');
  head.resize(std::ifstream{file}.read(head.data(), std::ssize(head)).gcount());
  return head;
}

/// A measurement, or the failure of a benchmark that had started. A launcher's error says nothing new of the cluster.
bool is_news(const Observation& run) {
  const bool had_started = !run.stack.empty() || !run.gpu.empty();
  return !run.points.empty() || !run.overheads.empty() || (had_started && is_failure(run.status));
}

}  // namespace

void refuse_to_overwrite(const std::string& file, std::string_view own_mark, const Place& place) {
  std::error_code absent;
  if (file.empty() || fs::is_other(file, absent)) return;
  const fs::path folder = fs::absolute(file).parent_path();
  if (fs::is_directory(file, absent) || access(folder.c_str(), W_OK) != 0)
    throw InputError{place, fmt::format("cannot write '{}'; name a file in a folder that you can write to", file)};
  if (const std::string head = head_of(file); !head.empty() && !contains(head, own_mark))
    throw InputError{place, fmt::format("'{}' is something else than this command writes; give a new name", file)};
}

RunsFile::RunsFile(std::string file, std::string plan_id) : file_{std::move(file)}, plan_id_{std::move(plan_id)} {
  std::error_code absent;
  is_pipe_ = fs::is_other(file_, absent);
  if (file_.empty() || is_pipe_) return;
  lock();
  earlier_head_ = head_of(file_);
}

RunsFile::~RunsFile() {
  if (lock_ < 0) return;
  unlink(hidden("lock").c_str());
  close(lock_);
}

std::string RunsFile::hidden(std::string_view suffix) const {
  std::error_code absent;
  fs::path file = fs::weakly_canonical(fs::absolute(file_), absent);
  return file.replace_filename(fmt::format(".{}.{}", file.filename().string(), suffix));
}

/// The kernel frees the lock of a process that is killed. A file system without locks goes unguarded.
void RunsFile::lock() {
  const std::string name = hidden("lock");
  struct stat held{};
  // Its last holder may have removed it between the opening and the locking.
  while (held.st_nlink == 0) {
    if (lock_ >= 0) close(lock_);
    lock_ = open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (lock_ < 0) return;
    if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(lock_);
      throw InputError{
          {"-o"},
          fmt::format("another 'predict-cli measure' is writing '{}'; wait for it, or give another name", file_)};
    }
    if (fstat(lock_, &held) != 0) return;
  }
}

std::vector<Observation> RunsFile::resume(Warnings& warnings) {
  if (!contains(earlier_head_, unfinished_key)) return {};
  if (!contains(earlier_head_, plan_id_)) {
    warnings.add({file_},
                 "is unfinished, but was measured with other hosts, options or variables, so this plan starts afresh");
    return {};
  }
  std::istringstream no_input;
  std::vector<Observation> runs = read_data(std::array{file_}, {}, no_input, warnings).runs;
  std::erase_if(runs, [](const Observation& run) { return run.status == Status::truncated; });
  earlier_head_.clear();
  return runs;
}

bool RunsFile::write(std::span<const Observation> runs, bool is_finished) try {
  if (!earlier_head_.empty()) {
    if (std::ranges::none_of(runs, is_news)) return false;
    // An unfinished file must not take the place of the last finished one, or of another plan's.
    const std::size_t key = earlier_head_.find(unfinished_key);
    kept_copy_ = hidden(
        key == std::string::npos
            ? "earlier"
            : "unfinished-" + normalized_name(earlier_head_.substr(key + std::strlen(unfinished_key))).substr(0, 6));
    std::ifstream earlier = open_file(file_);
    replace_file(kept_copy_, std::string{std::istreambuf_iterator<char>{earlier}, {}}, {"-o"});
    earlier_head_.clear();
  }
  Document document = runs_document(runs);
  if (!is_finished) document.facts.emplace_back(unfinished_key, plan_id_);
  replace_file(file_, render(document, Format::json), {"-o"});
  failure_.clear();
  return true;
} catch (const InputError& error) {
  failure_ = error.what();
  return false;
}

void RunsFile::save(std::span<const Observation> runs) {
  if (!file_.empty() && !is_pipe_) write(runs, false);
}

bool RunsFile::save_last(std::span<const Observation> runs, bool is_finished, Warnings& warnings) {
  if (file_.empty()) return false;
  const bool is_saved = write(runs, is_finished);
  if (has_failed()) {
    warnings.add({}, failure_);
  } else if (!is_saved) {
    warnings.add({file_}, "nothing was measured, so it still holds the earlier runs; do not judge them as new ones");
  } else if (!kept_copy_.empty() && (!is_finished || !kept_copy_.ends_with(".earlier"))) {
    warnings.add({file_}, "what it held before is kept in " + kept_copy_);
  }
  return is_saved;
}

std::vector<Observation> with_rest_of_plan(std::vector<Observation> runs, const Request& request) {
  std::set<std::string_view> started;
  for (const Observation& run : runs) started.insert(run.hosts.begin(), run.hosts.end());
  Observation rest{.name = "the rest of the plan",
                   .tool = "measure",
                   .test = "unfinished plan",
                   .date = date_now(),
                   .backend = request.backend};
  if (request.plan == Plan::pairs || request.plan == Plan::accept) {
    std::ranges::copy_if(request.placement.hosts, std::back_inserter(rest.hosts),
                         [&](const std::string& host) { return !started.contains(host); });
  }
  if (request.plan != Plan::accept && rest.hosts.empty() &&
      std::ranges::count(runs, Status::truncated, &Observation::status) > 0)
    return runs;
  rest.mark(Status::truncated, fmt::format("'measure' was stopped before its last launch; run the same command again{}",
                                           request.plan == Plan::accept ? ", and it resumes" : ""));
  runs.push_back(std::move(rest));
  return runs;
}

}  // namespace ringside
