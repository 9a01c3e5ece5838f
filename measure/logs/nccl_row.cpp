#include "measure/logs/nccl_row.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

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
  if (checked) half.wrong = columns.counts_wrong ? check.front() != '0' : check.ends_with('*');
  return half;
}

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
  const Words figures{std::ranges::find_if(words, [](std::string_view word) { return to_number(word).has_value(); }),
                      words.end()};
  // Other programs print numbers too, but only bandwidths have a decimal point or an exponent.
  if (figures.size() > 2 && !to_integer(figures[1]) && !to_integer(figures[2])) add_halves(figures, columns);
  return rows.back().halves.size() > before;
}

void RowAssembler::add_halves(Words words, const NcclColumns& columns) {
  std::vector<NcclRowHalf>& halves = rows.back().halves;
  while (halves.size() < 2) {
    const auto half = to_half(words, columns);
    if (!half) return;
    halves.push_back(*half);
    words = words.subspan(std::min(columns.half_width, words.size()));
  }
}

}  // namespace ringside
