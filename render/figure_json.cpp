#include "render/figure_json.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "core/names.hpp"

namespace ringside {
namespace {

using Json = nlohmann::ordered_json;

constexpr Names<Axis::Scale, 6> scale_names{"scale",
                                            {"linear", "from_zero", "logarithmic", "bytes", "doublings", "days"}};
constexpr Names<Trace::Source, 3> source_names{"source", {"predicted", "measured", "guide"}};

Json json_of(const Axis& axis) { return {{"title", axis.title}, {"scale", scale_names[axis.scale]}}; }

Json json_of(const Trace& trace) {
  Json dots = Json::array();
  for (const auto& [x, y, label, range] : trace.dots) {
    Json& dot = dots.emplace_back(Json{{"x", x}, {"y", y}});
    if (!label.empty()) dot["label"] = label;
    if (range) dot["range"] = *range;
  }
  return {{"name", trace.name},
          {"source", source_names[trace.source]},
          {"colour", trace.colour},
          {"joined", trace.joined},
          {"dots", std::move(dots)}};
}

Json json_of(const Plot& plot) {
  Json traces = Json::array();
  for (const Trace& trace : plot.traces) traces.push_back(json_of(trace));
  return {{"kind", "plot"},      {"x", json_of(plot.x)},        {"y", json_of(plot.y)}, {"traces", std::move(traces)},
          {"marks", plot.marks}, {"namesDots", plot.names_dots}};
}

Json json_of(const StackedBars& bars) {
  Json parts = Json::array();
  for (const auto& [name, values] : bars.parts) parts.push_back({{"name", name}, {"values", values}});
  return {{"kind", "bars"}, {"axis", bars.axis}, {"wholes", bars.wholes}, {"parts", std::move(parts)}};
}

Json json_of(const HeatMap& map) {
  Json tiles = Json::array();
  for (const auto& [row, column, value] : map.tiles) tiles.push_back({{"x", column}, {"y", row}, {"value", value}});
  Json classes = Json::array();
  for (const auto& [from, name] : map.classes) classes.push_back({{"from", from}, {"name", name}});
  return {{"kind", "heat"},
          {"x", {{"title", map.column_title}, {"labels", map.columns}}},
          {"y", {{"title", map.row_title}, {"labels", map.rows}}},
          {"unit", map.unit},
          {"classes", std::move(classes)},
          {"tiles", std::move(tiles)}};
}

}  // namespace

std::string figures_json(const Page& page) {
  Json all = Json::array();
  for (const Gallery& gallery : page.galleries) {
    for (const Figure& figure : gallery.figures)
      all.push_back(std::visit([](const auto& drawing) { return json_of(drawing); }, figure.drawing));
  }
  // With a "<", a host's name could end the element.
  return boost::replace_all_copy(all.dump(-1, ' ', false, Json::error_handler_t::replace), "<", R"(\u003c)");
}

}  // namespace ringside
