// Reads a text log by offering each line to the readers of nccl-tests, OSU, IMB and perftest.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "measure/logs/formats.hpp"
#include "measure/logs/imb.hpp"
#include "measure/logs/nccl_text.hpp"
#include "measure/logs/osu.hpp"
#include "measure/logs/perftest.hpp"
#include "measure/logs/pod_list.hpp"
#include "measure/logs/wrapping.hpp"

namespace ringside {
namespace {

/// Whether the text before an INFO message can hold more than prefixes and "host:pid:tid [device]": a comment, the two
/// numbers that start any piece of a row, or a sentence.
bool holds_other_output(std::string_view prefix) {
  // A judgement: room for a time stamp, a launcher's label and NCCL's own prefix.
  constexpr int most_words_of_prefixes = 8;
  int words = 0;
  int numbers = 0;
  for (std::size_t first = 0, last = 0; first < prefix.size(); first = last + 1) {
    last = std::min(prefix.find(' ', first), prefix.size());
    const std::string_view word = prefix.substr(first, last - first);
    if (word.empty()) continue;
    ++words;
    numbers += std::ranges::all_of(word, [](char letter) { return is_digit(letter) || letter == '.'; }) ? 1 : 0;
  }
  return numbers >= 2 || words > most_words_of_prefixes || contains(prefix, "#");
}

class TextLog {
 public:
  void read(Input& input) {
    const std::optional<std::size_t> width = wrapped_width(input.head());
    std::string joined;
    std::size_t last_piece = 0;
    while (const auto raw = input.next_line()) {
      if (!width) {
        take(*raw, input, 0);
        continue;
      }
      if (!continues_wrapped_line(joined, last_piece, *raw, *width)) {
        take(std::exchange(joined, ""), input, 1);
      } else if (last_piece < *width) {
        joined += ' ';
      }
      joined += *raw;
      last_piece = raw->size();
    }
    if (width) take(joined, input, 0);
  }

  [[nodiscard]] FileContents finish(const std::string& file) && {
    FileContents contents{.why_none = why_none(),
                          .may_be_lost_run = first_failure_ || has_error_line_ || !nccl_.debug().summary().empty()};
    if (!nccl_.debug().summary().empty()) contents.debug_log = nccl_.debug().alone({file});
    if (contents.debug_log && first_failure_) contents.debug_log->mark(first_failure_->status, first_failure_->cause);
    contents.runs = std::move(nccl_).finish();
    std::ranges::move(std::move(osu_).finish(), std::back_inserter(contents.runs));
    std::ranges::move(std::move(imb_).finish(), std::back_inserter(contents.runs));
    std::ranges::move(std::move(perftest_).finish(), std::back_inserter(contents.runs));
    contents.node_of_pod = std::move(pods_.node_of_pod);
    if (!contents.node_of_pod.empty() && !first_failure_) {
      contents.why_none = "it is a list of pods, and gives the nodes of those that the runs name";
      contents.may_be_lost_run = false;
    }
    std::ranges::sort(contents.runs, {}, [](const Observation& run) { return run.source.line; });
    if (!contents.runs.empty()) contents.debug_log.reset();
    if (!own_report_.empty()) contents = {.why_none = own_report_};
    return contents;
  }

 private:
  /// `lines_ago` is 0 for the last line that was read.
  void take(std::string_view raw, const Input& input, int lines_ago) {
    // Most of a long log is these lines, so they are sorted out before any copying.
    if (const void* info = memmem(raw.data(), raw.size(), info_marker.data(), info_marker.size())) {
      const auto start = static_cast<std::size_t>(static_cast<const char*>(info) - raw.data());
      std::string_view message = raw.substr(start + info_marker.size());
      message = message.substr(0, message.find('\x1b'));
      raw = raw.substr(0, start);
      nccl_.debug().read_process(raw);
      nccl_.debug().read(message);
      if (!holds_other_output(raw)) return;
    }
    line_.assign(raw, input.place(), lines_ago == 0 && input.line_is_cut());
    line_.place.line -= lines_ago;
    if (!line_.words().empty()) read_line();
  }

  void read_line() {
    if (const auto title = line_.text_after("# Ringside "); title && line_.place.line == 1) {
      own_report_ = title->starts_with("prediction")
                        ? "it is a prediction, not a measurement"
                        : "it is a text report of Ringside's; only its JSON and CSV read back";
    }
    if (perftest_.read(line_)) {
      osu_.close();
      return;
    }
    if (osu_.read(line_)) return;
    const bool taken = nccl_.read(line_) || imb_.read(line_);
    if (const auto failure = failure_in(line_)) {
      if (!osu_.fail(*failure) && !imb_.fail(*failure)) nccl_.fail(*failure, line_.place);
      if (!first_failure_) first_failure_ = failure;
    } else if (!taken) {
      commands_.read(line_);
      pods_.read(line_);
      has_error_line_ = has_error_line_ || looks_like_error(line_);
    }
    if (taken || commands_.has_command()) osu_.close();
  }

  [[nodiscard]] std::string why_none() {
    const std::string debug = nccl_.debug().summary();
    std::string reason = "it holds no benchmark's table";
    if (!debug.empty()) reason += fmt::format(", only the debug lines of {}", debug);
    return first_failure_ ? fmt::format("{}; {}", reason, first_failure_->cause) : reason;
  }

  Line line_;
  CommandTracker commands_;
  NcclTextReader nccl_{commands_};
  OsuReader osu_{commands_};
  ImbReader imb_{commands_};
  PerftestReader perftest_;
  PodListReader pods_;
  std::optional<Failure> first_failure_;
  bool has_error_line_ = false;
  std::string own_report_;
};

}  // namespace

FileContents read_text_log(Input& input) {
  TextLog log;
  log.read(input);
  return std::move(log).finish(input.name());
}

}  // namespace ringside
