#include "render/format.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

namespace ringside {
namespace {

Document sample_document(const std::string& name) {
  const Table table{.key = "rows",
                    .title = "Title",
                    .columns = {{"name", "name"}, {"time_us", "time", "us", 1}, {"hidden"}},
                    .rows = {{name, 12.34, Cell{}}},
                    .notes = {"Note"}};
  return {.heading = {"Heading"}, .facts = {{"ranks", 8}}, .tables = {table}};
}

TEST(Report, TextAlignsColumnsAndMarksAllElseAsComment) {
  EXPECT_EQ(render(sample_document("a\nb"), Format::text),
            "# Heading\n#\n# Title\n"
            "#  name  time\n"
            "#        (us)\n"
            "   a b   12.3\n"
            "# Note\n");
}

TEST(Report, RowsThatAreMadeOnDemandLookLikeStoredOnes) {
  const Document stored = sample_document("a name");
  Document on_demand = stored;
  on_demand.tables[0].rows.clear();
  on_demand.tables[0].rows_to_make = 1;
  on_demand.tables[0].make_row = [&](std::size_t row) { return stored.tables[0].rows.at(row); };
  for (const Format format : {Format::text, Format::csv, Format::json, Format::html})
    EXPECT_EQ(render(on_demand, format), render(stored, format));
}

TEST(Report, ANumberThatRoundsToZeroHasNoSign) {
  EXPECT_EQ(cell_text(-0.04, 1), "0.0");
  EXPECT_EQ(cell_text(-0.06, 1), "-0.1");
}

TEST(Report, CsvKeepsTextAsText) {
  EXPECT_EQ(render(sample_document("a;=b"), Format::csv), "name,time_us,hidden\n\"a;'=b\",12.34,\n");
  EXPECT_EQ(render(sample_document("plain"), Format::csv), "name,time_us,hidden\nplain,12.34,\n");
  EXPECT_EQ(render(sample_document("=SUM(1,\"2\")"), Format::csv),
            "name,time_us,hidden\n\"'=SUM(1,\"\"2\"\")\",12.34,\n");
}

TEST(Report, JsonJoinsTablesOfOneKey) {
  Document document = sample_document("x");
  document.tables.push_back(sample_document("y").tables[0]);
  EXPECT_EQ(nlohmann::json::parse(render(document, Format::json)),
            nlohmann::json::parse(R"({"schema": 1, "ranks": 8, "warnings": [], "rows": [
      {"name": "x", "time_us": 12.34, "hidden": null}, {"name": "y", "time_us": 12.34, "hidden": null}]})"));
}

}  // namespace
}  // namespace ringside
