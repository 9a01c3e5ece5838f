#include "importers/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/file.hpp"
#include "core/text.hpp"
#include "measure/logs/input.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

/// Twice an ibnetdiscover of as many NICs as a scenario can have.
constexpr Bytes largest_source = mebibytes(256);
constexpr int most_lines = 4'000'000;

}  // namespace

SourceText read_source(std::istream& stream, const std::string& name) {
  Input whole{stream, name};
  if (contains(whole.head(), {"\0", 1}))
    throw InputError{{name}, "is not UTF-8 text; unpack it if it is compressed, or save it as UTF-8"};
  SourceText source{name, whole.rest(largest_source)};
  if (trimmed(source.text).empty()) throw InputError{{name}, "is empty; run the command that made it again"};
  if (std::max(std::ranges::count(source.text, '\n'), std::ranges::count(source.text, '\r')) > most_lines) {
    throw InputError{
        {name},
        fmt::format("has more lines than the limit of {}; give only the part that describes the cluster", most_lines)};
  }
  std::istringstream again{source.text};
  Input input{again, name};
  Line line;
  bool continues = false;
  while (const auto raw = input.next_line()) {
    line.assign(*raw, input.place(), false);

    if (!continues) source.lines.push_back({"", input.place()});
    std::string& text = source.lines.back().text;
    // A port of ibnetdiscover starts like a launcher's label.
    const bool is_port = trimmed(*raw).starts_with('[') && contains(*raw, "\"");
    text += trimmed(is_port ? *raw : line.text());
    continues = text.ends_with('\\');
    if (continues) text.pop_back();
  }
  return source;
}

SourceText read_source(const std::string& file) {
  std::ifstream stream = open_file(file);
  return read_source(stream, file);
}

}  // namespace ringside
