#include "render/chrome_trace.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace ringside {
namespace {

std::string json_string(const std::string& text) { return nlohmann::ordered_json(text).dump(); }

/// Perfetto counts in nanoseconds, and drops a span that overlaps the one before it by one.
double nanoseconds(Seconds time) { return std::round(time.value() * 1e9); }

}  // namespace

std::string render_chrome_trace(const Timeline& timeline) {
  std::string text = fmt::format(R"({{"displayTimeUnit":"ns","otherData":{{"title":{}}},"traceEvents":[)",
                                 json_string(timeline.title));
  const char* separator = "\n";
  const auto out = [&] { return std::back_inserter(text.append(std::exchange(separator, ",\n"))); };
  std::map<std::string, std::size_t> processes;
  // A thread's id must not be that of a process, whose main thread it would be.
  const std::size_t first_thread = timeline.tracks.size() + 1;
  for (const auto& [id, track] : timeline.tracks) {
    const auto [entry, is_new] = processes.try_emplace(track.group, processes.size() + 1);
    if (is_new) {
      fmt::format_to(out(), R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})", entry->second,
                     json_string(track.group));
    }
    fmt::format_to(out(), R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})", entry->second,
                   first_thread + id, json_string(track.name));
  }
  for (const auto& [track, start, end, size] : timeline.spans) {
    fmt::format_to(
        out(),
        R"({{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{"bytes":{},"GBps":{:.4g}}}}})",
        format_size(size), processes[timeline.tracks.at(track).group], first_thread + track, nanoseconds(start) / 1e3,
        (nanoseconds(end) - nanoseconds(start)) / 1e3, size.value(),
        end > start ? in_gigabytes_per_second(size / (end - start)) : 0);
  }
  return text + "\n]}\n";
}

}  // namespace ringside
