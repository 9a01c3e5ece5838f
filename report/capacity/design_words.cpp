#include "report/capacity/design_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/digits.hpp"
#include "core/text.hpp"

namespace ringside {
namespace {

std::string_view last_part(std::string_view key) { return key.substr(key.rfind('.') + 1); }

std::string bare(const std::string& value) {
  return value.size() > 1 && value.front() == '"' && value.back() == '"' ? value.substr(1, value.size() - 2) : value;
}

Cell value_cell(const std::string& value) {
  const auto count = number_after("", value);
  return count ? Cell{*count} : Cell{bare(value)};
}

/// The last part of its key, unless another variation ends alike.
std::string short_key(std::span<const Variation> variations, std::size_t index) {
  const std::string& key = variations[index].key;
  const auto alike =
      std::ranges::count(variations, last_part(key), [](const Variation& each) { return last_part(each.key); });
  return alike > 1 ? key : std::string{last_part(key)};
}

}  // namespace

std::string choice_name(std::span<const Variation> variations, std::size_t index, std::size_t choice) {
  const std::string& key = variations[index].key;
  std::string value = bare(variations[index].values[choice]);
  const auto count = number_after("", value);
  if (count && key == nodes_key) return counted(*count, "node");
  if (count && key == "cluster.network.nics_per_node") return counted(*count, "NIC") + " a node";
  if (key == "cluster.network.nic_rate") return value + " links";
  if (key == option_key) return value;
  if (key == gpu_key) return value + " GPUs";
  if (key == "cluster.network.oversubscription" && !contains(value, "["))
    return fmt::format("a {}{} spine", value, contains(value, ":") ? "" : ":1");
  std::string name = short_key(variations, index);
  // The kinds of parallelism.
  if (name.size() == 2)
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
  std::ranges::replace_if(name, [](char letter) { return letter == '_' || letter == '.'; }, ' ');
  return fmt::format("{} {}", name, value);
}

std::string design_name(std::span<const Variation> variations, const Choices& choices, std::string_view left_out) {
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < variations.size(); ++index) {
    if (variations[index].key != left_out) parts.push_back(choice_name(variations, index, choices[index]));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<Column> choice_columns(std::span<const Variation> variations) {
  std::vector<Column> columns{{"design", variations.empty() ? "" : "design"}};
  for (std::size_t index = 0; index < variations.size(); ++index)
    columns.push_back({variations[index].key, short_key(variations, index)});
  return columns;
}

std::vector<Cell> choice_cells(std::span<const Variation> variations, const Choices& choices, std::size_t design) {
  std::vector<Cell> cells{static_cast<std::int64_t>(design + 1)};
  for (std::size_t index = 0; index < variations.size(); ++index)
    cells.push_back(value_cell(variations[index].values[choices[index]]));
  return cells;
}

Table infeasible_table(std::span<const InfeasibleDesign> infeasible) {
  Table table{.title = "Infeasible designs",
              .columns = {{"design", "design"}, {"name", "with"}, {"reason", "because"}},
              .in_text = !infeasible.empty(),
              .in_json = false};
  for (const auto& [design, name, reason] : infeasible.first(std::min(infeasible.size(), most_designs_shown)))
    table.rows.push_back({static_cast<std::int64_t>(design + 1), name, reason});
  if (infeasible.size() > most_designs_shown)
    table.notes.push_back(fmt::format("These are the first of {}; --format csv lists all.", infeasible.size()));
  return table;
}

}  // namespace ringside
