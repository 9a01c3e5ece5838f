#pragma once

// Writes transfers over time in the Trace Event Format, for Perfetto and chrome://tracing.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/units.hpp"

namespace ringside {

/// Transfers over time, on tracks in which they do not overlap.
struct Timeline {
  struct Track {
    std::string group;
    std::string name;
  };
  struct Span {
    std::uint32_t track = 0;
    Seconds start;
    Seconds end;
    Bytes size;
  };

  std::string title;
  std::map<std::uint32_t, Track> tracks;
  std::vector<Span> spans;
};

/// The JSON of the Trace Event Format, which Perfetto and chrome://tracing open. A group is shown as a process.
[[nodiscard]] std::string render_chrome_trace(const Timeline& timeline);

}  // namespace ringside
