#include "importers/ibnetdiscover.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

// InfiniBand numbers ports in 8 bits, and its widest link is 12x.
constexpr int most_ports = 255;
constexpr int most_lanes = 12;

/// From "4x" and "NDR", after line coding; 0 where either is unknown.
Bandwidth port_rate(std::string_view width, std::string_view speed) {
  static const std::map<std::string_view, double> gigabits_a_lane{{"SDR", 2},    {"DDR", 4},     {"QDR", 8},
                                                                  {"FDR10", 10}, {"FDR", 13.64}, {"EDR", 25},
                                                                  {"HDR", 50},   {"NDR", 100},   {"XDR", 200}};
  const auto lane = gigabits_a_lane.find(speed);
  return lane == gigabits_a_lane.end()
             ? Bandwidth{}
             : gigabytes_per_second(lane->second / 8) * to_count(leading_digits(width), most_lanes).value_or(0);
}

/// The pieces between marks, so that the odd ones are those in quotes.
std::vector<std::string_view> pieces_of(std::string_view text, char mark) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = text.find(mark); end != std::string_view::npos; end = text.find(mark)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

/// "S-0002c9..." and "0x0002c9..." are the same.
std::string guid_of(std::string_view word) { return lower_case(word.substr(std::min<std::size_t>(2, word.size()))); }

class SubnetReader {
 public:
  explicit SubnetReader(Subnet& subnet) : subnet_{subnet} {}

  /// Returns whether it knows the line.
  bool read(const SourceLine& line) {
    const std::vector<std::string_view> words = split(line.text, " \t");
    if (words.size() < 2) return false;
    if (words.front().starts_with('[') && !current_.empty()) {
      read_port(line);
      return true;
    }
    if ((words[0] == "CA" || words[0] == "SW") && words.size() > 5 && words[3].starts_with("0x")) {
      read_listed_port(line, words);
      return true;
    }
    const std::vector<std::string_view> pieces = pieces_of(line.text, '"');
    if ((words[0] != "Switch" && words[0] != "Ca" && words[0] != "Rt") || !to_integer(words[1]) || pieces.size() < 3)
      return false;
    current_ = guid_of(pieces[1]);
    subnet_.members[current_] = {words[0] == "Switch", std::string{pieces.size() > 3 ? pieces[3] : ""}, true};
    return true;
  }

 private:
  [[noreturn]] static void refuse(const SourceLine& line) {
    throw InputError{line.place,
                     "is not a whole line of a port; save the output again, with 'ibnetdiscover > fabric.txt'"};
  }

  static int port_in(std::string_view text, const SourceLine& line) {
    const auto number = to_count(leading_digits(text.substr(text.starts_with('[') ? 1 : 0)), most_ports);
    if (!number) refuse(line);
    return *number;
  }

  void join(const Subnet::Port& first, const Subnet::Port& second, Bandwidth rate) {
    Bandwidth& known = subnet_.cables[std::minmax(first, second)];
    known = std::max(known, rate);
  }

  /// [1] "H-guid"[1](guid) # "host mlx5_0" lid 647 4xNDR
  void read_port(const SourceLine& line) {
    const std::vector<std::string_view> pieces = pieces_of(line.text, '"');
    if (pieces.size() < 5) refuse(line);
    subnet_.members.try_emplace(guid_of(pieces[1]), Subnet::Member{pieces[1].starts_with('S'), std::string{pieces[3]}});
    Bandwidth rate;
    for (const std::string_view word : split(pieces.back(), " \t"))
      rate = std::max(rate, port_rate(word, word.substr(word.find('x') + 1)));
    join({current_, port_in(pieces[0], line)}, {guid_of(pieces[1]), port_in(pieces[2], line)}, rate);
  }

  /// CA 134 1 0xguid 4x EDR - SW 1719 10 0xguid ( 'host HCA-1' - 'switch' )
  void read_listed_port(const SourceLine& line, std::span<const std::string_view> words) {
    const std::vector<std::string_view> pieces = pieces_of(line.text, '\'');
    const auto dash = std::ranges::find(words, "-");
    const bool has_peer = words.end() - dash > 5 && dash[4].starts_with("0x");
    if (pieces.size() < (has_peer ? 5U : 3U)) refuse(line);
    subnet_.members[guid_of(words[3])] = {words[0] == "SW", std::string{pieces[1]}, true};
    if (!has_peer) return;
    subnet_.members.try_emplace(guid_of(dash[4]), Subnet::Member{dash[1] == "SW", std::string{pieces[3]}});
    join({guid_of(words[3]), port_in(words[2], line)}, {guid_of(dash[4]), port_in(dash[3], line)},
         port_rate(words[4], words[5]));
  }

  Subnet& subnet_;
  std::string current_;
};

}  // namespace

bool read_ibnetdiscover(const SourceText& source, Subnet& subnet) {
  SubnetReader reader{subnet};
  bool is_known = false;
  for (const SourceLine& line : source.lines) is_known = reader.read(line) || is_known;
  if (is_known) subnet.source += (subnet.source.empty() ? "" : ", ") + source.name;
  return is_known;
}

}  // namespace ringside
