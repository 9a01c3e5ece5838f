#include "measure/logs/nccl_row.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace ringside {
namespace {

/// The name that starts a word, in case other text is stuck to it.
template <class Enum, std::size_t Count>
std::optional<Enum> name_starting(std::string_view word, const Names<Enum, Count>& names) {
  for (const Enum value : names.values()) {
    if (word.starts_with(names[value])) return value;
  }
  return std::nullopt;
}

std::optional<Datatype> type_starting(std::string_view word) {
  if (is_digit(word.front())) return std::nullopt;
  const auto type = name_starting(word, datatype_names);
  return type ? type : find_datatype(word);
}

/// The words from the size on.
Words row_words(const Line& line) {
  for (Words words = line.words(); words.size() >= 3; words = words.subspan(1)) {
    const auto size = to_integer(words[0]);
    if (size && bytes(*size) <= largest_size && to_integer(words[1]) && type_starting(words[2])) return words;
  }
  return {};
}

std::optional<PrintedNumber> to_printed_number(std::string_view word) {
  const auto value = to_number(word);
  if (!value || *value < 0) return std::nullopt;
  const std::size_t letter = std::min(word.find('e'), word.size());
  const std::size_t point = word.find('.');
  const double decimals = point == std::string_view::npos ? 0 : static_cast<double>(letter - point - 1);
  const double exponent = letter < word.size() ? std::strtod(std::string{word.substr(letter + 1)}.c_str(), nullptr) : 0;
  return PrintedNumber{*value, 0.5 * std::pow(10, exponent - decimals)};
}

/// "12" or "1.2e+07", but neither a bandwidth nor a deviation such as "2e-07".
bool is_count(std::string_view word) { return to_integer(word) || (to_number(word) && contains(word, "e+")); }

std::optional<NcclRowHalf> to_half(Words words, const NcclColumns& columns) {
  if (words.size() < 4) return std::nullopt;
  const auto time = to_printed_number(words[0]);
  // A call of size 0 on one rank divides 0 by 0.
  const auto bandwidth = [](std::string_view word) {
    return word.ends_with("nan") ? PrintedNumber{} : to_printed_number(word);
  };
  const auto algbw = bandwidth(words[1]);
  const auto busbw = bandwidth(words[2]);
  const std::string_view check = words[3];
  const bool checked = is_digit(check.front()) || check.starts_with("inf") || check.starts_with("nan");
  if (!time || !algbw || !busbw || (!checked && !check.starts_with("N/A"))) return std::nullopt;
  NcclRowHalf half{*time, *algbw, *busbw};
  // #wrong has no leading zero, so whatever follows a 0 is other output. rccl-tests marks too large an error with *.
  if (checked) half.wrong = columns.counts_wrong ? check.front() != '0' && is_count(check) : check.ends_with('*');
  return half;
}

/// Whether time x algbw is about the size, as it is not where the columns have slipped.
bool adds_up(const NcclRow& row, const NcclRowHalf& half, const NcclColumns& columns) {
  if (columns.host_time) return true;
  const auto moved = [&](double sign) {
    const double time = (half.time.value + sign * half.time.rounding) * (columns.in_milliseconds ? 1000 : 1);
    return Bytes{microseconds(time).value() *
                 gigabytes_per_second(half.algbw.value + sign * half.algbw.rounding).value()};
  };
  // Old releases, and the hypercube test, count as little as half of the size.
  constexpr double leeway = 1.05;
  return moved(-1) <= row.size * leeway && 2 * leeway * moved(1) >= row.size;
}

bool is_figure(std::string_view word) { return word == "N/A" || to_number(word); }

}  // namespace

std::optional<NcclColumns> NcclColumns::of_heading(const Line& line) {
  if (!line.has("algbw") || !line.has("type") || (!line.has("size") && !line.has("bytes"))) return std::nullopt;
  const bool oldest = line.has("res") || line.has("delta");
  return NcclColumns{.has_redop = line.has("redop") || line.has("op"),
                     .has_root = line.has("root"),
                     .counts_wrong = !oldest && !line.has("error"),
                     .in_milliseconds = oldest,
                     .host_time = line.has("cputime"),
                     .half_width = line.has("i_min") ? 8U : 4U};
}

bool RowAssembler::starts_row(const Line& line) { return !row_words(line).empty(); }

void RowAssembler::start(const Line& line, const NcclColumns& columns) {
  Words words = row_words(line);
  NcclRow& row = rows.emplace_back(
      NcclRow{bytes(to_integer(words[0]).value_or(0)), to_integer(words[1]).value_or(0), type_starting(words[2])});
  words = words.subspan(3);
  if (columns.has_redop && !words.empty()) {
    row.reduction = name_starting(words.front(), reduction_names);
    if (row.reduction || words.front().starts_with("none")) words = words.subspan(1);
  }
  if (columns.has_root && !words.empty()) {
    row.rooted = is_digit(words.front().front());
    words = words.subspan(1);
  }
  add_halves(words, columns);
}

bool RowAssembler::resume(const Line& line, const NcclColumns& columns) {
  if (rows.empty() || rows.back().halves.size() == 2) return false;
  const std::size_t before = rows.back().halves.size();
  const Words words = line.words();
  if (const std::vector<std::string> start = std::exchange(unfinished_, {}); !start.empty()) {
    if (std::ranges::all_of(words, is_figure)) join_wrapped(start, words, columns);
    return rows.back().halves.size() > before;
  }
  const Words figures{std::ranges::find_if(words, [](std::string_view word) { return to_number(word).has_value(); }),
                      words.end()};
  // Other programs print numbers too, but only bandwidths have a decimal point or an exponent.
  if (figures.size() > 2 && !to_integer(figures[1]) && !to_integer(figures[2])) add_halves(figures, columns);
  return rows.back().halves.size() > before;
}

/// The break may have cut a number in two, so only halves that add up count, and the footer alone says what is wrong.
void RowAssembler::join_wrapped(const std::vector<std::string>& start, Words rest, const NcclColumns& columns) {
  std::vector<std::string_view> joined{start.begin(), start.end()};
  joined.insert(joined.end(), rest.begin(), rest.end());
  NcclRow& row = rows.back();
  const std::size_t before = row.halves.size();
  add_halves(joined, columns);
  for (std::size_t index = before; index < row.halves.size(); ++index) {
    if (row.halves[index].wrong) row.halves[index].wrong = false;
    if (!adds_up(row, row.halves[index], columns)) row.halves.resize(index);
  }
}

void RowAssembler::add_halves(Words words, const NcclColumns& columns) {
  NcclRow& row = rows.back();
  unfinished_.clear();
  while (row.halves.size() < 2) {
    auto half = to_half(words, columns);
    if (!half) break;
    if (half->wrong && !adds_up(row, *half, columns)) half->wrong = false;
    row.halves.push_back(*half);
    words = words.subspan(std::min(columns.half_width, words.size()));
  }
  if (row.halves.size() < 2 && std::ranges::all_of(words, is_figure)) unfinished_.assign(words.begin(), words.end());
}

}  // namespace ringside
