#include "importers/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "core/text.hpp"
#include "measure/logs/input.hpp"
#include "measure/logs/line.hpp"
#include "measure/text_file.hpp"

namespace ringside {
namespace {

/// Twice an ibnetdiscover of as many NICs as a scenario can have.
constexpr Bytes largest_source = mebibytes(256);
constexpr int most_lines = 4'000'000;

/// A judgement: a paste may keep a few lines without the prefix, such as its command.
constexpr double least_share_with_prefix = 0.9;
constexpr int most_prefix_words = 4;

std::string_view leading_word(std::string_view text) { return text.substr(0, text.find(' ')); }

/// pdsh's "gpu01:", a log's "[pod/a]" or time stamp, or the ">" of a quotation.
bool starts_with_prefix(const SourceLine& line) {
  const std::string_view word = leading_word(line.text);
  if (word.empty()) return false;
  const bool is_time = is_digit(word[word.starts_with('[') && word.size() > 1 ? 1 : 0]) &&
                       (contains(word, ":") || std::ranges::count(word, '-') == 2);
  return word == ">" || word.ends_with(':') || is_time || (word.ends_with(']') && !contains(line.text, "\""));
}

/// Where the prefixes name hosts, whose lines pdsh interleaves, each host's lines are also put together.
void drop_common_prefixes(std::vector<SourceLine>& lines) {
  for (int words = 0; words < most_prefix_words; ++words) {
    const auto filled = std::ssize(lines) - std::ranges::count(lines, "", &SourceLine::text);
    const auto prefixed = std::ranges::count_if(lines, starts_with_prefix);
    if (prefixed < 2 || static_cast<double>(prefixed) < least_share_with_prefix * static_cast<double>(filled)) return;
    std::map<std::string, std::size_t, std::less<>> order;
    const auto host_of = [&](const SourceLine& line) {
      const std::string_view word = leading_word(line.text);
      const bool is_host = word.ends_with(':') && is_plain_name(word.substr(0, word.size() - 1));
      return order.try_emplace(std::string{is_host ? word : ""}, order.size()).first->second;
    };
    std::ranges::for_each(lines, host_of);
    std::ranges::stable_sort(lines, {}, host_of);
    for (SourceLine& line : lines) {
      if (starts_with_prefix(line))
        line.text = std::string{trimmed(std::string_view{line.text}.substr(leading_word(line.text).size()))};
    }
  }
}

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
  drop_common_prefixes(source.lines);
  return source;
}

SourceText read_source(const std::string& file) { return read_source(*open_text(file), file); }

}  // namespace ringside
