#include "measure/launch/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>
#include <utility>

#include "core/error.hpp"
#include "core/interruption.hpp"

namespace ringside {
namespace {

constexpr int pause_in_milliseconds = 20;
/// A launcher needs a few seconds to end the processes on other hosts.
constexpr Seconds grace{5};
/// Without persistence mode, nvidia-smi takes some seconds to wake each GPU.
constexpr Seconds longest_query{60};
constexpr std::size_t longest_line = 1 << 16;
/// What a full pipe can hold, with room to spare; an orphan may write on for ever.
constexpr int most_final_reads = 64;
constexpr int cannot_start = 127;

volatile std::sig_atomic_t noted_signal = 0;

void note_signal(int signal) {
  // Losing the reader of the progress is no reason to lose the measurement.
  if (signal != SIGPIPE) noted_signal = signal;
}

[[noreturn]] void refuse_start() {
  throw InputError{{},
                   fmt::format("cannot start a process ({}); lower --parallel, or raise the limits of ulimit",
                               std::strerror(errno))};
}

[[noreturn]] void become(CommandLine command, int output, int errors) {
  setsid();
  // Python ignores it, and that would be inherited.
  std::signal(SIGPIPE, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC); nothing >= 0) dup2(nothing, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  for (const auto& [name, value] : command.env) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  words.reserve(command.words.size() + 1);
  for (std::string& word : command.words) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(command.words.front().c_str(), words.data());
  fmt::print(stderr, "cannot run {}: {}\n", command.words.front(), std::strerror(errno));
  _exit(cannot_start);
}

struct ProcessStatus {
  pid_t id = 0;
  char state = 0;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
};

std::set<pid_t> processes_where(const std::function<bool(const ProcessStatus&)>& matches) {
  std::set<pid_t> found;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc", unreadable}) {
    // "id (name) state parent group session ...", where the name may hold anything.
    std::ostringstream content;
    content << std::ifstream{entry.path() / "stat"}.rdbuf();
    const std::string text = content.str();
    ProcessStatus process;
    std::istringstream{text} >> process.id;
    std::istringstream{text.substr(text.rfind(')') + 1)} >> process.state >> process.parent >> process.group >>
        process.session;
    if (process.id > 0 && matches(process)) found.insert(process.id);
  }
  return found;
}

}  // namespace

Process::Process(const CommandLine& command, LineSink sink) : sink_{std::move(sink)} {
  std::array<int, 2> output{};
  std::array<int, 2> errors{};
  if (pipe2(output.data(), O_CLOEXEC) != 0 || pipe2(errors.data(), O_CLOEXEC) != 0) refuse_start();
  id_ = fork();
  if (id_ < 0) refuse_start();
  if (id_ == 0) become(command, output[1], errors[1]);
  close(output[1]);
  close(errors[1]);
  streams_ = {{{output[0]}, {errors[0]}}};
  for (const Stream& stream : streams_) fcntl(stream.descriptor, F_SETFL, O_NONBLOCK);
}

Process::~Process() {
  if (!ending_) {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  for (const Stream& stream : streams_) {
    if (stream.descriptor >= 0) close(stream.descriptor);
  }
}

void Process::attend(std::span<Process* const> processes) {
  std::vector<pollfd> watched;
  for (const Process* process : processes) {
    for (const Stream& stream : process->streams_) {
      if (!process->ending_) watched.push_back({stream.descriptor, POLLIN, 0});
    }
  }
  poll(watched.data(), watched.size(), pause_in_milliseconds);
  for (Process* process : processes) {
    if (!process->ending_) process->look();
  }
}

void Process::stop() {
  if (ending_ || since_stop_) return;
  since_stop_.emplace();
  // A second signal would make mpirun leave at once, and its ranks behind.
  if (kill(-id_, SIGTERM) != 0) kill(id_, SIGTERM);
}

bool Process::read(Stream& stream) {
  if (stream.descriptor < 0) return false;
  std::string buffer(longest_line, '\0');
  const ssize_t count = ::read(stream.descriptor, buffer.data(), buffer.size());
  if (count == 0) close(std::exchange(stream.descriptor, -1));
  if (count <= 0) return false;
  stream.unfinished.append(buffer, 0, count);
  std::string_view rest = stream.unfinished;
  for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    sink_(rest.substr(0, end > 0 && rest[end - 1] == '\r' ? end - 1 : end));
    rest.remove_prefix(end + 1);
  }
  stream.unfinished = std::string{rest.substr(0, longest_line)};
  return true;
}

void Process::look() {
  for (Stream& stream : streams_) read(stream);
  if (since_stop_ && since_stop_->elapsed() > grace) kill(-id_, SIGKILL);
  int status = 0;
  if (waitpid(id_, &status, WNOHANG) == 0) return;
  for (Stream& stream : streams_) {
    int reads = 0;
    while (reads < most_final_reads && read(stream)) ++reads;
    if (!stream.unfinished.empty()) sink_(stream.unfinished);
  }
  ending_ = WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)} : Ending{.exit_status = WEXITSTATUS(status)};
}

std::string output_of(const CommandLine& command) {
  Supervision supervision{false};
  std::string output;
  Process query{command, [&](std::string_view line) { output.append(line).append("\n"); }};
  supervision.watch(query);
  for (const Stopwatch watch; !query.ending() && watch.elapsed() < longest_query && supervision.interruption() == 0;)
    Process::attend(std::array{&query});
  return output;
}

Supervision::Supervision(bool owns_process) : owns_process_{owns_process} {
  if (!owns_process_) return;
  earlier_children_ = strays();
  noted_signal = 0;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (std::size_t index = 0; index < signals.size(); ++index) {
    earlier_handlers_.at(index) = std::signal(signals.at(index), note_signal);
    // Under nohup, the loss of the terminal stays harmless.
    if (signals.at(index) == SIGHUP && earlier_handlers_.at(index) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  }
}

Supervision::~Supervision() {
  clear_up();
  if (!owns_process_) return;
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  for (std::size_t index = 0; index < signals.size(); ++index)
    std::signal(signals.at(index), earlier_handlers_.at(index));
}

int Supervision::interruption() const {
  if (is_asked_to_stop()) return SIGINT;
  return owns_process_ ? noted_signal : 0;
}

std::set<pid_t> Supervision::strays() const {
  return processes_where([&](const ProcessStatus& process) {
    if (owns_process_) return process.parent == getpid() && !earlier_children_.contains(process.id);
    // A zombie is its new parent's to collect.
    return sessions_.contains(process.session) && process.state != 'Z';
  });
}

void Supervision::clear_up() {
  // Each death hands its children to this process. One that is stuck in a driver cannot die, so the wait is bounded.
  for (const Stopwatch watch; watch.elapsed() < grace;) {
    const std::set<pid_t> left = strays();
    if (left.empty()) break;
    for (const pid_t id : left) kill(id, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds{pause_in_milliseconds});
    for (const pid_t id : left) waitpid(id, nullptr, WNOHANG);
  }
  // Their numbers may be given to other processes from now on.
  sessions_.clear();
}

}  // namespace ringside
