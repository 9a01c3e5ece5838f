// Reads measurements from a CSV with one row for each message size, and groups the rows into launches.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "measure/logs/csv_numbers.hpp"
#include "measure/logs/csv_records.hpp"
#include "measure/logs/formats.hpp"

namespace ringside {
namespace {

enum class Field : std::uint8_t {
  collective,
  nodes,
  ranks,
  size_bytes,
  time_us,
  status,
  run,
  backend,
  date,
  gpus_per_thread,
  nccl,
  hosts,
  env,
  groups,
  pacing,
  sizes_per_rank
};
constexpr Names<Field, 16> field_names{
    "column",
    {"collective", "nodes", "ranks", "size_bytes", "time_us", "status", "run", "backend", "date", "gpus_per_thread",
     "nccl", "hosts", "env", "groups", "pacing", "sizes_per_rank"}};
constexpr std::size_t required_fields = 5;
/// A row with this many of the required names is taken for the header. A judgement: most of the five, so that a header
/// that lacks one is still found, and its error can name the column.
constexpr std::size_t fields_of_a_header = 3;
constexpr int most_lines_before_the_header = 100;
constexpr int most_rows = 2'000'000;

[[noreturn]] void refuse_length(const Place& place) {
  throw InputError{place, fmt::format("there are more rows than the limit of {}; split the file", most_rows)};
}

/// False for comments, repeated headers and empty rows.
bool looks_like_a_row(std::string_view line) {
  return !trimmed(line).starts_with('#') && line.find_first_of("0123456789") != std::string_view::npos;
}

struct Header {
  char separator = ',';
  std::size_t width = 0;
  EnumArray<Field, std::optional<std::size_t>, field_names.words.size()> places;
  std::vector<std::string_view> missing;
  std::optional<Field> repeated;
  bool of_prediction = false;
};

std::optional<Header> header_of(const Record& names, char separator) {
  Header header{separator, names.size()};
  for (std::size_t index = 0; index < names.size(); ++index) {
    header.of_prediction = header.of_prediction || names[index] == "time_us_low";
    // "time (µs)"
    const auto field = contains(names[index], "µ") && normalized_name(names[index]) == "times"
                           ? Field::time_us
                           : field_names.find(names[index]);
    if (field && header.places[*field]) header.repeated = field;
    if (field) header.places[*field] = index;
  }
  for (std::size_t index = 0; index < required_fields; ++index) {
    if (!header.places.items.at(index)) header.missing.push_back(field_names.words.at(index));
  }
  return required_fields - header.missing.size() >= fields_of_a_header ? std::optional{header} : std::nullopt;
}

std::optional<Header> header_of(std::string_view line) {
  for (const char separator : {',', ';', '\t', '|'}) {
    if (line.find(separator) == std::string_view::npos) continue;
    if (auto header = header_of(split_record(line, separator).value_or(Record{}), separator)) return header;
  }
  return std::nullopt;
}

class CsvRuns {
 public:
  explicit CsvRuns(Header header) : header_{std::move(header)}, times_{"time_us", header_.separator} {}

  void read(const Record& record, const Place& place) {
    const auto is_empty = [](const std::string& field) { return field.empty(); };
    if (std::ranges::all_of(record, is_empty) || record.front().starts_with('#') || record.front().starts_with("```"))
      return;
    if (record.size() > header_.width &&
        !std::all_of(record.begin() + static_cast<std::ptrdiff_t>(header_.width), record.end(), is_empty)) {
      throw InputError{place, fmt::format("this row has {} fields and the header {}; put quotes around a field that "
                                          "holds a '{}', such as a decimal comma or a list",
                                          record.size(), header_.width, header_.separator)};
    }
    record_ = &record;
    place_ = place;
    // Files that were joined repeat their header.
    if (normalized_name(text(Field::collective)) == "collective") {
      header_ = header_of(record, header_.separator).value_or(header_);
    } else {
      add_row();
    }
  }

  [[nodiscard]] std::vector<Observation> finish(const std::string& file) && {
    for (const auto& [run, size, time, line] : cells_) {
      const Seconds seconds = microseconds(times_.read(time, {file, line}));
      if (is_plausible(seconds)) {
        runs_[run].points.push_back({size, seconds});
      } else if (runs_[run].status == Status::ok && size > Bytes{}) {
        throw InputError{
            {file, line},
            fmt::format("time_us is '{}'; give a time above 0, or a status that says what went wrong", time)};
      }
    }
    return std::move(runs_);
  }

 private:
  struct PointCells {
    std::size_t run = 0;
    Bytes size;
    std::string time;
    int line = 0;
  };

  /// The launches that share all their columns but the size and the time.
  struct Launches {
    std::vector<std::size_t> runs;
    std::map<std::int64_t, std::size_t> repeats;
  };

  [[nodiscard]] std::string_view text(Field field) const {
    const auto place = header_.places[field];
    return place && *place < record_->size() ? std::string_view{(*record_)[*place]} : "";
  }

  /// Empty for "unknown", which `read` writes where a log did not say.
  [[nodiscard]] std::string_view required(Field field) const {
    if (text(field).empty()) {
      throw InputError{place_,
                       fmt::format("{} is empty; fill it in on every row, or remove the row", field_names[field])};
    }
    return text(field) == "unknown" ? "" : text(field);
  }

  [[nodiscard]] std::optional<int> count(Field field, std::string_view cell) const {
    if (cell.empty()) return std::nullopt;
    const std::int64_t number = read_integer(cell, field_names[field], place_);
    if (number >= 1 && number <= most_ranks) return static_cast<int>(number);
    throw InputError{place_,
                     fmt::format("{} is '{}'; give a number from 1 to {}", field_names[field], cell, most_ranks)};
  }

  [[nodiscard]] Observation describe_run() const {
    using enum Field;
    Observation made{.source = place_, .name = std::string{text(run)}, .tool = "csv", .date = std::string{text(date)}};
    made.backend_is_known = !text(backend).empty();
    if (made.backend_is_known) made.backend = parse_backend(text(backend), place_);
    if (!text(pacing).empty()) made.pacing = pacing_names.parse(text(pacing), place_);
    if (required(collective).empty()) {
      const auto all = collective_names.values();
      made.possible_collectives.assign(all.begin(), all.end());
    } else {
      made.collective = parse_collective(lower_case(text(collective)), place_);
    }
    made.nodes = count(nodes, required(nodes));
    made.ranks = count(ranks, required(ranks));
    if (made.ranks && made.nodes > made.ranks) {
      throw InputError{place_, fmt::format("nodes is {} but ranks is {}; ranks counts those of all nodes", text(nodes),
                                           text(ranks))};
    }
    made.groups = count(groups, text(groups)).value_or(1);
    made.sizes_per_rank = !made.ranks && normalized_name(text(sizes_per_rank)) == "true";
    made.gpus_per_thread = count(gpus_per_thread, text(gpus_per_thread));
    made.nccl = text(nccl);
    // A spreadsheet with decimal commas saves version 2.21 as "2,21".
    std::ranges::replace(made.nccl, ',', '.');
    for (const std::string_view host : split(text(hosts), ";, \n")) made.hosts.emplace_back(host);
    made.env = parse_variables(text(env));
    return made;
  }

  [[nodiscard]] std::string launch_key() const {
    std::string key;
    const bool named = !text(Field::run).empty();
    for (const Field field : field_names.values()) {
      // In a named launch, one bad row spoils all, and rows may carry their own time of day.
      const bool of_the_row = field == Field::size_bytes || field == Field::time_us ||
                              (named && (field == Field::status || field == Field::date));
      const bool is_word = field == Field::collective || field == Field::backend || field == Field::status;
      if (!of_the_row) key.append(is_word ? normalized_name(text(field)) : std::string{text(field)}).append("\n");
    }
    return key;
  }

  void add_row() {
    if (++rows_ > most_rows) refuse_length(place_);
    Observation verdict;
    verdict.mark(text(Field::status), "");
    const bool has_point =
        verdict.status == Status::ok ||
        (!text(Field::size_bytes).empty() && text(Field::time_us).find_first_of("0123456789") != std::string::npos);
    const std::int64_t size = has_point ? read_integer(required(Field::size_bytes), "size_bytes", place_) : -1;

    // Without a name for the launch, a size that comes again belongs to the next one.
    Launches& launches = launches_[launch_key()];
    const std::size_t launch = text(Field::run).empty() ? launches.repeats[size]++ : 0;
    if (launch == launches.runs.size()) {
      launches.runs.push_back(runs_.size());
      runs_.push_back(describe_run());
    }
    runs_[launches.runs[launch]].mark(verdict.status, verdict.problem);
    if (!has_point) return;
    times_.learn(required(Field::time_us));
    cells_.push_back({launches.runs[launch], bytes(size), std::string{text(Field::time_us)}, place_.line});
  }

  Header header_;
  DecimalColumn times_;
  int rows_ = 0;
  const Record* record_ = nullptr;
  Place place_;
  std::map<std::string, Launches> launches_;
  std::vector<PointCells> cells_;
  std::vector<Observation> runs_;
};

}  // namespace

bool is_csv_of_runs(std::string_view head) {
  for (int line = 0; line < most_lines_before_the_header && !head.empty(); ++line) {
    const std::size_t end = std::min(head.find_first_of("\r\n"), head.size() - 1);
    if (header_of(head.substr(0, end + 1))) return true;
    head.remove_prefix(end + 1);
  }
  return false;
}

FileContents read_csv(Input& input, Warnings& warnings) {
  std::optional<Header> header;
  while (!header) {
    const auto line = input.next_line();
    if (!line) return {.why_none = "it has no header"};
    header = header_of(*line);
  }
  if (!header->missing.empty()) {
    return {.why_none = fmt::format("its header, on line {}, lacks {}", input.place().line,
                                    fmt::join(header->missing, " and "))};
  }
  if (header->repeated) {
    throw InputError{input.place(),
                     fmt::format("two columns are called {}; rename or remove one", field_names[*header->repeated])};
  }
  if (header->of_prediction)
    warnings.add({input.name()}, "has the columns of a prediction, and is taken for a measurement all the same");

  if (input.has_more_lines_than(most_rows, looks_like_a_row)) refuse_length({input.name()});

  const char separator = header->separator;
  CsvRuns runs{std::move(*header)};
  while (const auto record = next_record(input, separator)) runs.read(*record, input.place());
  return {std::move(runs).finish(input.name()), "it has a header but no rows"};
}

}  // namespace ringside
