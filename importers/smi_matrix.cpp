// The matrix of `nvidia-smi topo -m`. It gives the kind of path between each two devices, from which the tree follows.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/digits.hpp"
#include "importers/node_facts.hpp"

namespace ringside {
namespace {

using enum PciPart::Kind;

/// Nearest first. NVLink hides the PCIe path.
enum class Nearness : std::uint8_t { self, pix, pxb, same_cpu, other_cpu, hidden };

/// An input limit, far above the GPUs and NICs of one node.
constexpr std::size_t most_devices = 256;

std::optional<Nearness> nearness_of(std::string_view cell) {
  using enum Nearness;
  if (cell == "X") return self;
  if (cell == "PIX") return pix;
  if (cell == "PXB") return pxb;
  if (cell == "PHB" || cell == "NODE") return same_cpu;
  if (cell == "SYS" || cell == "SOC") return other_cpu;
  return number_after("NV", cell).value_or(most_links_in_bond + 1) <= most_links_in_bond ? std::optional{hidden}
                                                                                         : std::nullopt;
}

struct MatrixRow {
  std::string_view name;
  std::vector<std::string_view> cells;
  std::string_view cores;
  Place place;

  [[nodiscard]] bool is_gpu() const { return number_after("GPU", name).has_value(); }
};

/// A name and its cells, after whatever a paste put before them.
std::optional<MatrixRow> row_in(const SourceLine& line) {
  const std::vector<std::string_view> words = split(line.text, " \t|,\xC2\xA0");
  const auto is_cell = [](std::string_view word) { return nearness_of(word).has_value(); };
  const auto first = std::ranges::find_if(words, is_cell);
  if (first == words.begin() || first == words.end()) return std::nullopt;
  const auto end = std::find_if_not(first, words.end(), is_cell);
  // The tables of `topo -p2p` have an X too.
  constexpr auto of_p2p = std::to_array<std::string_view>({"OK", "NS", "CNS", "GNS", "TNS", "U", "="});
  const auto is_of_p2p = [&](std::string_view word) { return std::ranges::count(of_p2p, word) > 0; };
  if (std::ranges::any_of(words, is_of_p2p)) return std::nullopt;
  return MatrixRow{first[-1], {first, end}, end == words.end() ? "" : *end, line.place};
}

/// The names above the columns, from the last line before the rows that starts with GPU0.
std::vector<std::string_view> column_names(const SourceText& source, const Place& first_row) {
  std::vector<std::string_view> names;
  for (const SourceLine& line : source.lines) {
    if (line.place.line == first_row.line) break;
    std::vector<std::string_view> words = split(line.text, " \t|,");
    if (!words.empty() && words.front() == "GPU0") names = std::move(words);
  }
  return names;
}

/// People often paste only the GPUs' rows. A NIC's row mirrors its column, and two NICs are as near as the nearest GPU
/// is to both.
void add_nic_rows(std::vector<MatrixRow>& rows, const SourceText& source) {
  const std::vector<std::string_view> names = column_names(source, rows.front().place);
  const std::size_t gpus = rows.size();
  const std::size_t columns = rows.front().cells.size();
  const auto is_whole = [=](const MatrixRow& row) { return row.is_gpu() && row.cells.size() == columns; };
  if (columns <= gpus || columns > std::min(names.size(), most_devices) || number_after("GPU", names[gpus]) ||
      !std::ranges::all_of(rows, is_whole))
    return;
  for (std::size_t own = gpus; own < columns; ++own) {
    MatrixRow added{.name = names[own], .place = rows.front().place};
    for (std::size_t other = 0; other < columns; ++other) {
      std::string_view cell = other == own ? "X" : "SYS";
      for (const MatrixRow& row : std::span{rows}.first(gpus)) {
        cell = std::ranges::min(cell, std::ranges::max(row.cells[own], row.cells[other], {}, nearness_of), {},
                                nearness_of);
      }
      added.cells.push_back(other < gpus ? rows[other].cells[own] : cell);
    }
    rows.push_back(std::move(added));
  }
}

/// "0 NVIDIA H100 80GB HBM3 On 00000000:18:00.0 ...", a row of the table that plain `nvidia-smi` prints.
std::string gpu_in_status_row(std::string_view text) {
  const std::vector<std::string_view> words = split(text, " |");
  const auto mode = std::ranges::find_first_of(words, std::array<std::string_view, 2>{"On", "Off"});
  if (words.size() < 4 || words.front() != "0" || words.end() - mode < 2 || std::ranges::count(mode[1], ':') != 2)
    return "";
  return fmt::format("{}", fmt::join(words.begin() + 1, mode, " "));
}

void check_square(const std::vector<MatrixRow>& rows) {
  const std::size_t columns = rows.front().cells.size();
  constexpr std::string_view remedy = "save the whole of it again, with 'nvidia-smi topo -m > topo.txt'";
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const MatrixRow& row = rows[index];
    if (row.cells.size() != columns || index >= columns || row.cells[index] != "X" || columns > most_devices) {
      throw InputError{row.place, fmt::format("the matrix has a row or a column missing, cut or wrapped at {}; {}",
                                              row.name, remedy)};
    }
    for (std::size_t other = 0; other < index; ++other) {
      if (nearness_of(row.cells[other]) != nearness_of(rows[other].cells[index])) {
        throw InputError{row.place, fmt::format("{} and {} disagree on the path between them; {}", row.name,
                                                rows[other].name, remedy)};
      }
    }
  }
  if (rows.size() < columns) {
    throw InputError{rows.back().place, fmt::format("the matrix has {} columns, but ends after {}; {}", columns,
                                                    counted(std::ssize(rows), "row"), remedy)};
  }
}

class TreeInference {
 public:
  using Members = std::vector<std::size_t>;

  TreeInference(const std::vector<MatrixRow>& rows, const SourceText& source) : rows_{rows} {
    for (const SourceLine& line : source.lines) {
      const std::vector<std::string_view> words = split(line.text, " \t:");
      if (words.size() == 2 && number_after("NIC", words[0])) legend_[words[0]] = words[1];
    }
  }

  [[nodiscard]] std::vector<PciPart> cpus() const {
    Members all(rows_.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<PciPart> found;
    for (const Members& on_cpu : groups_of(all, Nearness::same_cpu)) {
      PciPart& part = found.emplace_back(PciPart{cpu});
      for (const Members& below : groups_of(on_cpu, Nearness::pxb)) part.children.push_back(branch_of(below));
    }
    return found;
  }

 private:
  [[nodiscard]] bool are_within(std::size_t first, std::size_t second, Nearness limit) const {
    const auto nearness = nearness_of(rows_[first].cells[second]);
    if (nearness != Nearness::hidden) return nearness <= limit;
    return limit == Nearness::same_cpu && rows_[first].cores == rows_[second].cores && !has_far_witness(first, second);
  }

  /// A third device that shares a CPU with only one of the two.
  [[nodiscard]] bool has_far_witness(std::size_t first, std::size_t second) const {
    return std::ranges::any_of(rows_, [&](const MatrixRow& third) {
      const auto [near, far] = std::minmax({nearness_of(third.cells[first]), nearness_of(third.cells[second])});
      return near < Nearness::other_cpu && far == Nearness::other_cpu;
    });
  }

  /// The sets that such paths join.
  [[nodiscard]] std::vector<Members> groups_of(Members left, Nearness limit) const {
    std::vector<Members> groups;
    while (!left.empty()) {
      Members& group = groups.emplace_back(Members{left.front()});
      left.erase(left.begin());
      for (std::size_t done = 0; done < group.size(); ++done) {
        const auto near = std::ranges::stable_partition(
            left, [&, member = group[done]](std::size_t other) { return !are_within(member, other, limit); });
        group.insert(group.end(), near.begin(), near.end());
        left.erase(near.begin(), near.end());
      }
      std::ranges::sort(group);
    }
    return groups;
  }

  [[nodiscard]] PciPart device_of(std::size_t index) const {
    const MatrixRow& row = rows_[index];
    PciPart part{row.is_gpu() ? gpu : nic, fmt::format("{:03}", index)};
    const auto named = legend_.find(row.name);
    if (named != legend_.end() || !number_after("NIC", row.name))
      part.name = named != legend_.end() ? named->second : row.name;
    return part;
  }

  [[nodiscard]] PciPart switch_of(const Members& members) const {
    PciPart part;
    for (const std::size_t member : members) part.children.push_back(device_of(member));
    return part;
  }

  [[nodiscard]] PciPart branch_of(const Members& members) const {
    if (members.size() == 1) return device_of(members.front());
    const std::vector<Members> groups = groups_of(members, Nearness::pix);
    if (groups.size() == 1) return switch_of(members);
    PciPart top;
    for (const Members& group : groups) top.children.push_back(switch_of(group));
    return top;
  }

  const std::vector<MatrixRow>& rows_;
  std::map<std::string_view, std::string_view> legend_;
};

}  // namespace

std::string gpu_listed_in(const SourceText& source) {
  for (const SourceLine& line : source.lines) {
    if (std::string model = contains(line.text, " O") ? gpu_in_status_row(line.text) : ""; !model.empty()) return model;
    const std::size_t end = line.text.find(" (UUID");
    if (end == std::string::npos) continue;
    // "GPU 0:" looks like a launcher's label, so it is gone unless a real one stood before it.
    const std::string_view start = std::string_view{line.text}.substr(0, end);
    return std::string{trimmed(start.substr(start.rfind(':') + 1))};
  }
  return "";
}

std::optional<NodeFacts> read_smi_matrix(const SourceText& source) {
  std::vector<MatrixRow> rows;
  for (const SourceLine& line : source.lines) {
    if (!rows.empty() && rows.size() >= rows.front().cells.size() &&
        !line.text.starts_with("GPU" + std::to_string(rows.size())))
      break;
    if (auto row = rows.empty() && !contains(line.text, "GPU") ? std::nullopt : row_in(line);
        row && (row->is_gpu() || !rows.empty()))
      rows.push_back(std::move(*row));
  }
  if (rows.empty()) return std::nullopt;
  add_nic_rows(rows, source);
  check_square(rows);
  NodeFacts node{.source = source.name,
                 .gpus = static_cast<int>(std::ranges::count_if(rows, &MatrixRow::is_gpu)),
                 .gpu = gpu_listed_in(source),
                 .gpu_source = source.name,
                 .cpus = TreeInference{rows, source}.cpus(),
                 .tree_is_inferred = true,
                 .links_source = source.name,
                 .links_may_be_switched = true};
  GpuLinkCounts counts;
  for (int second = 0; second < node.gpus; ++second) {
    for (int first = 0; first < second; ++first) {
      if (const auto links = number_after("NV", rows[first].cells[second]); links > 0)
        counts[{first, second}] = static_cast<int>(links.value_or(0));
    }
  }
  // With more links than bridges make, and no NIC to look from, the switches cannot be seen.
  node.shows_pcie =
      std::ssize(rows) > node.gpus || (2 * std::ssize(counts) <= node.gpus && (counts.empty() || node.gpus > 2));
  node.links = std::move(counts);
  return node;
}

}  // namespace ringside
