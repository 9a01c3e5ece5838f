#include <fmt/core.h>

#include <algorithm>
#include <kainjow/mustache.hpp>
#include <sstream>

#include "render/figure_json.hpp"
#include "render/format.hpp"

namespace ringside {
namespace {

using Data = kainjow::mustache::data;
using Fields = kainjow::mustache::object;

constexpr const char* page_template =
#include "render/page.mustache.inc"
    ;
constexpr const char* page_style =
#include "render/page.css.inc"
    ;
constexpr const char* page_script =
#include "render/page.js.inc"
    ;
constexpr const char* chart_library =
#include "render/chart.min.js.inc"
    ;

/// Of all tables together. A browser takes seconds to lay out more.
constexpr std::size_t most_rows = 20'000;

constexpr Names<Page::Tone, 4> tone_names{"tone", {"neutral", "good", "doubtful", "bad"}};

/// An empty text is false, so that the template leaves out its element.
Data text_of(const std::string& text) { return text.empty() ? Data{false} : Data{printable(text)}; }

template <class Items, class ToData>
Data list_of(const Items& items, ToData to_data) {
  Data list{Data::type::list};
  for (const auto& item : items) list.push_back(to_data(item));
  return list;
}

/// For an element that surrounds a list, and is left out with it.
Data section_of(const Data& list) { return list.is_empty_list() ? Data{false} : Data{"items", list}; }

Data statement_data(const Statement& statement) {
  return Fields{{"lead", text_of(statement.lead)},
                {"text", printable(statement.text)},
                {"details", section_of(list_of(statement.details, text_of))}};
}

Data figure_data(const Figure& figure) {
  constexpr auto kinds = std::to_array<const char*>({"plot", "bars", "heat"});
  return Fields{{"title", printable(figure.title)}, {"kind", kinds.at(figure.drawing.index())}};
}

Data gallery_data(const Gallery& gallery) {
  return Fields{{"title", printable(gallery.title)},
                {"caption", text_of(gallery.caption)},
                {"figures", list_of(gallery.figures, figure_data)}};
}

Data table_data(const Table& table, std::size_t most) {
  std::vector<std::vector<Cell>> rows;
  for (std::size_t index = 0; index < std::min(most, table.row_count()); ++index)
    rows.push_back(index < table.rows.size() ? table.rows[index] : table.make_row(index));
  std::vector<std::pair<std::size_t, const char*>> shown;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const bool is_text =
        std::ranges::any_of(rows, [&](const auto& row) { return words_of(row.at(index), "").has_value(); });
    if (!table.columns[index].title.empty()) shown.emplace_back(index, is_text ? "text" : "number");
  }
  const auto head = [&](const auto& column) -> Data {
    const Column& named = table.columns[column.first];
    return Fields{{"text", printable(named.title)}, {"unit", text_of(named.unit)}, {"kind", column.second}};
  };
  const auto row_data = [&](const std::vector<Cell>& row) {
    return Data{"cells", list_of(shown, [&](const auto& column) -> Data {
                  return Fields{{"text", cell_text(row[column.first], table.columns[column.first].decimals)},
                                {"kind", column.second}};
                })};
  };
  return Fields{{"title", text_of(table.title)},
                {"heads", list_of(shown, head)},
                {"rows", section_of(list_of(rows, row_data))},
                {"notes", list_of(table.notes, text_of)}};
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(printable(line));
  return lines;
}

}  // namespace

std::string render_html(const Document& document) {
  const Page page = document.page ? *document.page : Page{.conditions = document.heading};
  Data tables{Data::type::list};
  std::size_t rows = 0;
  for (const Table& table : document.tables) {
    if (!table.in_text) continue;
    if (rows < most_rows) tables.push_back(table_data(table, most_rows - rows));
    rows += table.row_count();
  }
  if (rows > most_rows) {
    tables.push_back(
        table_data({.notes = {fmt::format("{} of {} rows are shown; CSV and JSON hold all.", most_rows, rows)}}, 0));
  }
  const Fields fields{{"title", printable(page.title)},
                      {"badge", text_of(page.badge)},
                      {"tone", std::string{tone_names[page.tone]}},
                      {"conclusion", text_of(page.conclusion)},
                      {"statements", section_of(list_of(page.statements, statement_data))},
                      {"signatures", section_of(list_of(page.signatures, text_of))},
                      {"warnings", section_of(list_of(document.warnings, text_of))},
                      {"galleries", list_of(page.galleries, gallery_data)},
                      {"tables", section_of(tables)},
                      {"conditions", section_of(list_of(page.conditions, text_of))},
                      {"origin", list_of(page.origin, statement_data)},
                      {"scenario", section_of(list_of(lines_of(page.scenario),
                                                      [](const std::string& line) { return Data{line + "\n"}; }))},
                      {"figures_json", figures_json(page)},
                      {"style", page_style},
                      {"chart_library", chart_library},
                      {"script", page_script}};
  return kainjow::mustache::mustache{page_template}.render(fields);
}

}  // namespace ringside
