#include "trace/readers/kineto_events.hpp"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/given.hpp"

namespace ringside {
namespace {

/// The parser holds a whole text in memory. The longest in real traces are kernels' names, of some kilobytes.
constexpr Bytes longest_value = mebibytes(16);
/// Of a name that is kept. What tells a kernel's kind comes first.
constexpr std::size_t longest_name = 512;
/// Beyond any time stamp or count, and within an int64.
constexpr double largest_value = 4e18;

/// The objects, lists and values that are read. All else is `other`.
enum class Field : std::uint8_t {
  other,
  root,
  events,
  event,
  args,
  dims,
  dim_list,
  dim,
  types,
  type,
  info,
  groups,
  group,
  group_ranks,
  group_rank,
  devices,
  device,
  category,
  name,
  start,
  duration,
  process,
  thread,
  correlation,
  event_rank,
  collective,
  elements_in,
  elements_out,
  dtype,
  call_group_size,
  call_group_name,
  call_group_ranks,
  splits,
  peer,
  sequence,
  rank,
  world_size,
  nccl,
  group_name,
  device_name,
  host,
  base_time,
};

using Keys = std::span<const std::pair<std::string_view, Field>>;

Keys keys_of(Field object) {
  using enum Field;
  using Key = Keys::value_type;
  static constexpr auto of_root = std::to_array<Key>({{"traceEvents", events},
                                                      {"distributedInfo", info},
                                                      {"deviceProperties", devices},
                                                      {"host_name", host},
                                                      {"baseTimeNanoseconds", base_time}});
  static constexpr auto of_event = std::to_array<Key>({{"cat", category},
                                                       {"name", name},
                                                       {"pid", process},
                                                       {"tid", thread},
                                                       {"ts", start},
                                                       {"dur", duration},
                                                       {"args", args}});
  static constexpr auto of_args = std::to_array<Key>({{"correlation", correlation},
                                                      {"rank", event_rank},
                                                      {"Input Dims", dims},
                                                      {"Input dims", dims},
                                                      {"Input type", types},
                                                      {"Collective name", collective},
                                                      {"In msg nelems", elements_in},
                                                      {"Out msg nelems", elements_out},
                                                      {"dtype", dtype},
                                                      {"Group size", call_group_size},
                                                      {"Process Group Name", call_group_name},
                                                      {"Process Group Ranks", call_group_ranks},
                                                      {"In split size", splits},
                                                      {"Out split size", splits},
                                                      {"Src Rank", peer},
                                                      {"Dst Rank", peer},
                                                      {"Seq", sequence}});
  static constexpr auto of_info =
      std::to_array<Key>({{"rank", rank}, {"world_size", world_size}, {"nccl_version", nccl}, {"pg_config", groups}});
  static constexpr auto of_group = std::to_array<Key>({{"pg_name", group_name}, {"ranks", group_ranks}});
  static constexpr auto of_device = std::to_array<Key>({{"name", device_name}});
  switch (object) {
    case event: return of_event;
    case args: return of_args;
    case root: return of_root;
    case info: return of_info;
    case group: return of_group;
    case device: return of_device;
    default: return {};
  }
}

Field item_of(Field list) {
  using enum Field;
  switch (list) {
    case root:
    case events: return event;
    case dims: return dim_list;
    case dim_list: return dim;
    case types: return type;
    case groups: return group;
    case group_ranks: return group_rank;
    case devices: return device;
    default: return other;
  }
}

/// Whether a list such as "[4, 4, 2]" has different numbers.
bool is_uneven(std::string_view splits) {
  const std::vector<std::string_view> parts = split(splits, "[],.");
  return std::ranges::adjacent_find(parts, std::not_equal_to{}) != parts.end();
}

// RapidJSON dictates these interfaces.
// NOLINTBEGIN(readability-identifier-naming, readability-convert-member-*, bugprone-derived-method-shadowing-*)

class KinetoHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, KinetoHandler> {
 public:
  KinetoHandler(const std::string& file, const std::function<void(const KinetoEvent&)>& take)
      : file_{file}, take_{take} {}

  bool StartObject() {
    if (next_ == Field::event) clear_event();
    return open(false);
  }
  bool StartArray() {
    header.has_events = header.has_events || next_ == Field::events;
    return open(true);
  }
  bool EndObject(unsigned /*members*/) {
    if (innermost().field == Field::event && event_.start && event_.duration) {
      header.has_events = true;
      take_(event_);
    } else if (innermost().field == Field::event && event_.is_kernel()) {
      header.damage = "has a kernel whose ts or dur is no valid number";
    } else if (innermost().field == Field::group) {
      limit_count(header.ranks_of_group.size(), most_groups_of_rank, "process groups", file_);
      header.ranks_of_group[std::exchange(group_name_, {})] = std::exchange(group_ranks_, {});
    }
    return close();
  }
  bool EndArray(unsigned /*items*/) {
    input_ += innermost().field == Field::dim_list ? 1 : 0;
    return close();
  }
  bool Key(const char* text, unsigned length, bool /*copy*/) {
    ++values;
    const std::string_view key{text, length};
    const Keys keys = innermost().keys;
    const auto known = std::ranges::find(keys, key, &Keys::value_type::first);
    next_ = known == keys.end() ? Field::other : known->second;
    return true;
  }
  bool String(const char* text, unsigned length, bool /*copy*/) {
    ++values;
    if (next_ != Field::other) take_text({text, length});
    return true;
  }
  bool Double(double number) {
    ++values;
    if (next_ != Field::other && (number >= 0 || next_ == Field::start) && std::abs(number) < largest_value)
      take_number(number);
    return true;
  }
  bool Int(int number) { return Double(number); }
  bool Int64(std::int64_t number) { return Double(static_cast<double>(number)); }
  bool Uint(unsigned number) { return Double(number); }
  bool Uint64(std::uint64_t number) { return Double(static_cast<double>(number)); }
  bool Default() { return ++values > 0; }

  KinetoHeader header;
  std::size_t values = 0;

 private:
  struct Level {
    Field field = Field::other;
    Field item = Field::other;
    Keys keys;
  };

  [[nodiscard]] const Level& innermost() const { return levels_[depth_]; }

  bool open(bool is_list) {
    ++values;
    if (++depth_ > deepest_nesting) return false;
    levels_[depth_] = is_list ? Level{next_, item_of(next_)} : Level{next_, Field::other, keys_of(next_)};
    next_ = innermost().item;
    return true;
  }

  bool close() {
    --depth_;
    next_ = innermost().item;
    return true;
  }

  /// Keeps the memory of its longer texts.
  void clear_event() {
    event_.category.clear();
    event_.name.clear();
    event_.input_type.clear();
    event_.start = event_.duration = std::nullopt;
    event_.process = event_.thread = 0;
    event_.correlation = event_.rank = no_index;
    event_.input_elements = {-1, -1};
    if (std::exchange(has_call_, false)) event_.call = {};
    input_ = 0;
  }

  CallFields& call() {
    has_call_ = true;
    return event_.call;
  }

  void take_text(std::string_view whole) {
    const std::string_view text = whole.substr(0, longest_name);
    switch (next_) {
      case Field::category: event_.category = text; break;
      case Field::name: event_.name = text; break;
      // The oldest traces call a thread "stream 7".
      case Field::thread: event_.thread = static_cast<std::int64_t>(std::hash<std::string_view>{}(text) / 2); break;
      case Field::type: event_.input_type += event_.input_type.empty() ? text : ""; break;
      case Field::collective: call().collective = text; break;
      case Field::dtype: call().dtype = text; break;
      case Field::call_group_name: call().group_name = text; break;
      case Field::call_group_ranks: call().group_ranks = whole; break;
      case Field::splits: call().has_splits |= is_uneven(text); break;
      case Field::nccl: header.nccl = text; break;
      case Field::group_name: group_name_ = text; break;
      case Field::device_name: header.gpu = text; break;
      case Field::host: header.host = text; break;
      default: break;
    }
  }

  [[nodiscard]] int rank_count(double number) const {
    limit_count(static_cast<std::size_t>(number), most_traced_ranks, "ranks", file_);
    return static_cast<int>(number);
  }

  void take_number(double number) {
    const auto whole = static_cast<std::int64_t>(number);
    switch (next_) {
      case Field::start: event_.start = number; break;
      case Field::duration: event_.duration = number; break;
      case Field::process: event_.process = whole; break;
      case Field::thread: event_.thread = whole; break;
      case Field::correlation: event_.correlation = whole; break;
      case Field::event_rank: event_.rank = rank_count(number); break;
      case Field::dim:
        if (input_ < event_.input_elements.size())
          event_.input_elements[input_] = std::abs(event_.input_elements[input_]) * number;
        break;
      case Field::elements_in: call().elements_in = number; [[fallthrough]];
      case Field::elements_out: call().elements = std::max(call().elements, number); break;
      case Field::call_group_size: call().group_size = rank_count(number); break;
      case Field::call_group_name: call().group_name = std::to_string(whole); break;
      case Field::peer: call().peer = rank_count(number); break;
      case Field::sequence: call().sequence = whole; break;
      case Field::rank: header.rank = rank_count(number); break;
      case Field::world_size: header.world_size = rank_count(number); break;
      case Field::group_name: group_name_ = std::to_string(whole); break;
      case Field::group_rank:
        limit_count(group_ranks_.size(), most_traced_ranks, "ranks", file_);
        group_ranks_.push_back(rank_count(number));
        break;
      case Field::base_time: header.base_time = microseconds(number / 1000); break;
      default: break;
    }
  }

  const std::string& file_;
  const std::function<void(const KinetoEvent&)>& take_;
  std::array<Level, deepest_nesting + 1> levels_{};
  int depth_ = 0;
  Field next_ = Field::root;
  KinetoEvent event_;
  bool has_call_ = false;
  std::size_t input_ = 0;
  std::string group_name_;
  std::vector<int> group_ranks_;
};

class KinetoStream {
 public:
  using Ch = char;

  KinetoStream(Input& input, const OnRead& on_read, const std::size_t& values)
      : input_{input}, on_read_{on_read}, values_{values} {
    refill();
  }

  [[nodiscard]] char Peek() const { return *next_; }
  char Take() {
    const char letter = *next_;
    if (++next_ == end_) refill();
    return letter;
  }
  [[nodiscard]] std::size_t Tell() const { return given_ - (end_ - next_); }
  // For parsing in place, which is not used.
  char* PutBegin() { return nullptr; }
  void Put(char /*letter*/) {}
  std::size_t PutEnd(char* /*first*/) { return 0; }

  [[nodiscard]] bool is_at_end() const { return is_at_end_; }

 private:
  [[gnu::noinline]] void refill() {
    if (std::exchange(values_seen_, values_) != values_) last_value_ = given_;
    if (std::cmp_greater(given_ - last_value_, whole_bytes(longest_value))) {
      throw InputError{
          {input_.name()},
          fmt::format("has a value longer than the limit of {}; it is no profiler's trace, so leave it out",
                      format_size(longest_value))};
    }
    std::string_view piece = input_.next_piece();
    on_read_(piece.size());
    is_at_end_ = piece.empty();
    if (is_at_end_) piece = {"\0", 1};
    next_ = piece.data();
    end_ = next_ + piece.size();
    given_ += piece.size();
  }

  const char* next_ = nullptr;
  const char* end_ = nullptr;
  Input& input_;
  const OnRead& on_read_;
  const std::size_t& values_;
  std::size_t values_seen_ = 0;
  std::size_t last_value_ = 0;
  std::size_t given_ = 0;
  bool is_at_end_ = false;
};

// NOLINTEND(readability-identifier-naming, readability-convert-member-*, bugprone-derived-method-shadowing-*)

}  // namespace

KinetoHeader stream_kineto(Input& input, const OnRead& on_read, const std::function<void(const KinetoEvent&)>& take) {
  KinetoHandler handler{input.name(), take};
  KinetoStream stream{input, on_read, handler.values};
  // Some releases of the profiler write both.
  constexpr unsigned leniency = rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNanAndInfFlag;
  const rapidjson::ParseResult result = rapidjson::Reader{}.Parse<leniency>(stream, handler);
  if (!result.IsError()) return std::move(handler.header);
  if (stream.is_at_end()) {
    handler.header.damage =
        fmt::format("is cut off after {}", format_size(bytes(static_cast<std::int64_t>(stream.Tell()))));
  } else if (result.Code() == rapidjson::kParseErrorTermination) {
    handler.header.damage =
        fmt::format("nests deeper than the limit of {} at byte {}", deepest_nesting, result.Offset());
  } else {
    handler.header.damage = fmt::format("is no valid JSON from byte {} on ({})", result.Offset(),
                                        rapidjson::GetParseError_En(result.Code()));
  }
  return std::move(handler.header);
}

}  // namespace ringside
