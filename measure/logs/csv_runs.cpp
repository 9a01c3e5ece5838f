// Reads measurements from a table in CSV, TSV or Markdown with one row for each message size, and groups the rows into
// launches.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "measure/logs/csv_header.hpp"
#include "measure/logs/csv_numbers.hpp"
#include "measure/logs/formats.hpp"

namespace ringside {
namespace {

using Field = CsvField;

constexpr int most_lines_before_the_header = 100;
/// Below this, nccl-tests can print a bandwidth as 0.00.
constexpr Bytes least_size_with_rate = mebibytes(1);
constexpr int most_rows = 2'000'000;

[[noreturn]] void refuse_length(const Place& place) {
  throw InputError{place, fmt::format("there are more rows than the limit of {}; split the file", most_rows)};
}

/// False for comments, repeated headers and empty rows.
bool looks_like_a_row(std::string_view line) {
  return !trimmed(line).starts_with('#') && line.find_first_of("0123456789") != std::string_view::npos;
}

/// A cell without Markdown's emphasis, and without the unit that its column has anyway.
std::string_view bare_figure(std::string_view cell) {
  while (cell.starts_with('*') || cell.starts_with('`')) cell.remove_prefix(1);
  while (cell.ends_with('*') || cell.ends_with('`')) cell.remove_suffix(1);
  return cell.ends_with("GB/s") ? trimmed(cell.substr(0, cell.rfind('G'))) : cell;
}

class CsvRuns {
 public:
  CsvRuns(const CsvHeader& header, const Hints& hints)
      : header_{header}, hints_{hints}, speed_{speed_field()}, times_{csv_field_names[speed_], header_.separator} {}

  void read(Record record, const Place& place) {
    record.front() = std::string{without_prefix(record.front(), header_.prefix_words)};
    const auto is_empty = [](const std::string& field) { return field.find_first_not_of("-: ") == std::string::npos; };
    // A run's name may start with '#' too.
    const auto name = header_.columns[Field::run];
    const bool is_named_run = name && name->place == 0 && !record.front().starts_with("# ") &&
                              contains(record.front(), ":") && record.size() == header_.width;
    const bool is_comment = record.front().starts_with('#') && !is_named_run;
    const bool is_prose = header_.separator == '|' && record.size() == 1;
    if (std::ranges::all_of(record, is_empty) || is_comment || is_prose || record.front().starts_with("```")) return;
    if (record.size() > header_.width &&
        !std::all_of(record.begin() + static_cast<std::ptrdiff_t>(header_.width), record.end(), is_empty)) {
      throw InputError{place, fmt::format("this row has {} fields and the header {}; put quotes around a field that "
                                          "holds a '{}', such as a decimal comma or a list",
                                          record.size(), header_.width, header_.separator)};
    }
    record_ = &record;
    place_ = place;
    // Files that were joined repeat their header.
    const bool has_size = text(Field::size_bytes).find_first_of("0123456789") != std::string_view::npos;
    auto again = has_size ? std::nullopt : csv_header_of(record, header_.separator);
    if (again && again->has(speed_)) {
      again->prefix_words = header_.prefix_words;
      header_ = *again;
    } else {
      add_row();
    }
  }

  [[nodiscard]] std::vector<Observation> finish(const std::string& file) && {
    for (PointCells& cells : cells_) {
      Observation& run = runs_[cells.run];
      const Place place{file, cells.line};
      Point& point = cells.point;
      point.time = time_of(times_.read(cells.speed, place) * cells.unit, point.size, run, place);
      if (const Seconds time = cells.in_place.empty() ? Seconds{} : microseconds(times_.read(cells.in_place, place));
          is_plausible(time))
        point.in_place_time = time;
      if (is_plausible(point.time)) {
        run.points.push_back(std::move(point));
      } else if (speed_ != Field::time_us && times_.read(cells.speed, place) == 0 &&
                 point.size < least_size_with_rate) {
        run.note("small sizes whose bandwidth is rounded to 0 are left out");
      } else if (run.status == Status::ok && point.size > Bytes{}) {
        throw InputError{
            place, fmt::format("{} is '{}'; give a {} above 0, or a status that says what went wrong",
                               csv_field_names[speed_], cells.speed, speed_ == Field::time_us ? "time" : "bandwidth")};
      }
    }
    return std::move(runs_);
  }

 private:
  struct PointCells {
    std::size_t run = 0;
    Point point;
    std::string speed;
    double unit = 1;
    std::string in_place;
    int line = 0;
  };

  /// The column that gives the times. algbw needs no number of ranks, so it comes before busbw.
  [[nodiscard]] Field speed_field() const {
    if (header_.has(Field::time_us)) return Field::time_us;
    return header_.has(Field::algbw) ? Field::algbw : Field::busbw;
  }

  [[nodiscard]] Seconds time_of(double speed, Bytes size, Observation& run, const Place& place) const {
    if (speed_ == Field::time_us) return microseconds(speed);
    run.note(fmt::format("its times are worked out from {}", csv_field_names[speed_]));
    if (speed_ == Field::algbw) return size / gigabytes_per_second(speed);
    const std::optional<Collective> collective = run.collective ? run.collective : hints_.collective;
    const std::optional<int> ranks = run.ranks ? run.ranks : hints_.ranks;
    if (!collective || !ranks) {
      throw InputError{
          place, "a time follows from busbw only with the collective and the ranks; give --collective and --ranks"};
    }
    return size * bus_factor(*collective, *ranks) / gigabytes_per_second(speed);
  }

  [[nodiscard]] double unit_of(Field field) const { return header_.columns[field].value_or(CsvHeader::Column{}).unit; }

  [[nodiscard]] Bytes size_in_row() const {
    const std::string_view cell = bare_figure(required(Field::size_bytes));
    if (cell.find_last_of("BKMGkmg") + 1 == cell.size() && !cell.empty()) return parse_size(cell, place_);
    const double unit = unit_of(Field::size_bytes);
    if (unit > 1) return parse_size(fmt::format("{}K", cell), place_) * (unit / kibibytes(1).value());
    return bytes(read_integer(cell, "size_bytes", place_));
  }

  /// The launches that share all their columns but the size and the time.
  struct Launches {
    std::vector<std::size_t> runs;
    std::map<std::int64_t, std::size_t> repeats;
  };

  [[nodiscard]] std::string_view text(Field field) const {
    const auto column = header_.columns[field];
    return column && column->place < record_->size() ? std::string_view{(*record_)[column->place]} : "";
  }

  /// Empty for "unknown", which `read` writes where a log did not say, and where the table lacks the column.
  [[nodiscard]] std::string_view required(Field field) const {
    if (text(field).empty() && header_.has(field)) {
      throw InputError{place_,
                       fmt::format("{} is empty; fill it in on every row, or remove the row", csv_field_names[field])};
    }
    return text(field) == "unknown" ? "" : text(field);
  }

  [[nodiscard]] std::optional<int> count(Field field, std::string_view cell) const {
    if (cell.empty()) return std::nullopt;
    const std::int64_t number = read_integer(cell, csv_field_names[field], place_);
    if (number >= 1 && number <= most_ranks) return static_cast<int>(number);
    throw InputError{place_,
                     fmt::format("{} is '{}'; give a number from 1 to {}", csv_field_names[field], cell, most_ranks)};
  }

  [[nodiscard]] Observation describe_run() const {
    using enum Field;
    Observation made{.source = place_, .name = std::string{text(run)}, .tool = "csv", .date = std::string{text(date)}};
    made.backend_is_known = !text(backend).empty();
    if (made.backend_is_known) made.backend = parse_backend(text(backend), place_);
    if (!text(pacing).empty()) made.pacing = pacing_names.parse(text(pacing), place_);
    if (required(collective).empty()) {
      const auto all = benchmark_names.values();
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
    made.gpu = text(gpu);
    made.rail = text(rail);
    for (const std::string_view option : split(text(test_options), ";")) {
      if (const std::size_t sign = option.find('='); sign != std::string_view::npos)
        made.test_options[std::string{option.substr(0, sign)}] = option.substr(sign + 1);
    }
    return made;
  }

  [[nodiscard]] std::string launch_key() const {
    std::string key;
    const bool named = !text(Field::run).empty();
    for (const Field field : csv_field_names.values()) {
      // In a named launch, one bad row spoils all, and rows may carry their own time of day.
      const bool of_the_row = field == Field::size_bytes || field == Field::time_us ||
                              field >= Field::in_place_time_us ||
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
        (!text(Field::size_bytes).empty() && text(speed_).find_first_of("0123456789") != std::string::npos);
    const std::int64_t size = has_point ? whole_bytes(size_in_row()) : -1;

    // Without a name for the launch, a size that comes again belongs to the next one.
    Launches& launches = launches_[launch_key()];
    const std::size_t launch = text(Field::run).empty() ? launches.repeats[size]++ : 0;
    if (launch == launches.runs.size()) {
      launches.runs.push_back(runs_.size());
      runs_.push_back(describe_run());
    }
    runs_[launches.runs[launch]].mark(verdict.status, verdict.problem);
    if (!has_point) return;
    const std::string_view speed = bare_figure(required(speed_));
    times_.learn(speed);
    cells_.push_back({launches.runs[launch],
                      {.size = bytes(size),
                       .datatype = find_datatype(text(Field::type)),
                       .reduction = reduction_names.find(text(Field::redop))},
                      std::string{speed},
                      unit_of(speed_),
                      std::string{text(Field::in_place_time_us)},
                      place_.line});
  }

  CsvHeader header_;
  const Hints& hints_;
  Field speed_;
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
  std::string_view rest = head;
  for (int line = 0; line < most_lines_before_the_header && !rest.empty(); ++line) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    if (const auto header = csv_header_of(rest.substr(0, end))) {
      // A benchmark's own output says more than a summary beside it, and stays that output with tabs or bars in it.
      const auto is_in_head = [=](std::string_view mark) { return contains(head, mark); };
      const bool is_log = (header->of_nccl_tests && contains("\t|", {&header->separator, 1})) ||
                          std::ranges::any_of(std::array{"nThread", "(elements)", "OSU ", "Benchmarking "}, is_in_head);
      if (header->has_own_names || !is_log) return true;
    }
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return false;
}

FileContents read_csv(Input& input, const Hints& hints, Warnings& warnings) {
  std::optional<CsvHeader> header;
  while (!header) {
    const auto line = input.next_line();
    if (!line) return {.why_none = "it has no header"};
    header = csv_header_of(*line);
  }
  std::vector<std::string_view> missing;
  // Where most columns have Ringside's own names, one that is missing is more likely misspelt than meant.
  for (const auto& [field, is_given] : {std::pair{Field::collective, hints.collective.has_value()},
                                        {Field::nodes, hints.nodes.has_value()},
                                        {Field::ranks, hints.ranks.has_value()},
                                        {Field::size_bytes, false},
                                        {Field::time_us, header->has_speed()}}) {
    if (header->has_own_names && !header->has(field) && !is_given) missing.push_back(csv_field_names[field]);
  }
  if (!missing.empty()) {
    return {.why_none =
                fmt::format("its header, on line {}, lacks {}", input.place().line, fmt::join(missing, " and "))};
  }
  if (header->repeated) {
    throw InputError{input.place(), fmt::format("two columns are called {}; rename or remove one",
                                                csv_field_names[*header->repeated])};
  }
  if (header->has_unclear_unit && !header->has(Field::time_us))
    throw InputError{input.place(), "a bandwidth is in Gbps; write GB/s if that means bytes, or Gb/s if bits"};
  if (header->of_prediction)
    warnings.add({input.name()}, "has the columns of a prediction, and is taken for a measurement all the same");

  if (input.has_more_lines_than(most_rows, looks_like_a_row)) refuse_length({input.name()});

  const char separator = header->separator;
  CsvRuns runs{*header, hints};
  while (auto record = next_record(input, separator)) runs.read(*std::move(record), input.place());
  return {std::move(runs).finish(input.name()), "it has a header but no rows"};
}

}  // namespace ringside
