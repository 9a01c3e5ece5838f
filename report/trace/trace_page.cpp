// The charts of `trace`: where a step goes, who waits in which call, and the transfers against the model.

#include <fmt/core.h>

#include <algorithm>

#include "core/rounded.hpp"
#include "report/trace/trace_report.hpp"

namespace ringside {
namespace {

// More than these cannot be read along an axis.
constexpr std::size_t most_ranks_in_bars = 16;
constexpr std::size_t most_ranks_in_map = 32;
constexpr std::size_t most_calls_in_map = 48;
constexpr std::size_t most_rate_plots = 8;

std::string rank_label(const TraceAnalysis& analysis, int index) {
  const bool is_late = std::ranges::count(analysis.lateness.stragglers, index, &LateRank::index) > 0;
  return fmt::format("rank {}{}", analysis.job.ranks[index].rank, is_late ? " (late)" : "");
}

std::string selection_note(const TraceAnalysis& analysis, std::size_t shown) {
  const std::size_t all = analysis.job.ranks.size();
  return shown < all
             ? fmt::format(" These are {} of the {} ranks: the late ones, and others at even distances.", shown, all)
             : "";
}

void draw_steps(const TraceAnalysis& analysis, Page& page) {
  const bool has_compute = analysis.job.has_compute();
  StackedBars bars{.axis = analysis.accounts.mean.step > Seconds{} ? "Measured share of a step (%)"
                                                                   : "Measured share of the communication (%)"};
  for (const char* name : {"compute", "transfer", "waiting for other ranks", "transfer or waiting", "vLLM, DeepEP",
                           has_compute ? "idle" : "all else"})
    bars.parts.emplace_back(name, std::vector<double>{});
  const auto add = [&](std::string name, const StepAccount& step) {
    const Seconds whole = step.compute + step.exposed() + step.idle();
    if (whole <= Seconds{}) return;
    bars.wholes.push_back(std::move(name));
    auto part = bars.parts.begin();
    for (const Seconds time : {step.compute, step.transfer.exposed, step.waiting.exposed, step.unsplit.exposed,
                               step.other_libraries.exposed, step.idle()})
      part++->second.push_back(100 * (time / whole));
  };
  if (analysis.job.ranks.size() > 1) add("the mean rank", analysis.accounts.mean);
  const std::vector<int> shown = ranks_to_show(analysis, most_ranks_in_bars);
  for (const int index : shown) add(rank_label(analysis, index), analysis.accounts.ranks[index]);
  if (bars.wholes.empty()) return;
  page.galleries.push_back(
      {"Where a step goes",
       "Communication counts only where no compute hides it." + selection_note(analysis, shown.size()),
       {{"The step of each rank", std::move(bars)}}});
}

/// Longer waits are darker: each class begins at a third of the next.
std::vector<HeatMap::Class> waiting_classes(Seconds longest) {
  std::vector<HeatMap::Class> classes(HeatMap::shades);
  Seconds from = longest;
  for (std::size_t shade = classes.size() - 1; shade > 0; --shade) {
    from = from / 3;
    classes[shade] = {in_microseconds(from), "from " + rounded(from)};
  }
  classes.front() = {0, "under " + rounded(from)};
  return classes;
}

void draw_waiting(const TraceAnalysis& analysis, Page& page) {
  const std::vector<int> shown = ranks_to_show(analysis, most_ranks_in_map);
  std::vector<std::vector<Seconds>> waits;
  std::size_t most_calls = 0;
  for (const int index : shown) {
    std::vector<Seconds>& own = waits.emplace_back();
    for (const TracedCall& call : analysis.job.ranks[index].calls) {
      const MatchedCall& whole = analysis.matching.calls[call.match];
      if (whole.present > 1) own.push_back(call.duration - whole.transfer);
    }
    most_calls = std::max(most_calls, own.size());
  }
  if (most_calls == 0) return;
  const std::size_t per_tile = (most_calls + most_calls_in_map - 1) / most_calls_in_map;
  HeatMap map{.row_title = "Rank", .column_title = "Call, in the rank's own order", .unit = "us"};
  for (std::size_t first = 0; first < most_calls; first += per_tile)
    map.columns.push_back(fmt::format("call {}", first));
  Seconds longest;
  for (std::size_t row = 0; row < shown.size(); ++row) {
    map.rows.push_back(rank_label(analysis, shown[row]));
    for (std::size_t first = 0; first < waits[row].size(); first += per_tile) {
      const auto calls = std::span{waits[row]}.subspan(first, std::min(per_tile, waits[row].size() - first));
      const Seconds wait = std::accumulate(calls.begin(), calls.end(), Seconds{});
      map.tiles.push_back({row, first / per_tile, in_microseconds(wait)});
      longest = std::max(longest, wait);
    }
  }
  map.classes = waiting_classes(std::max(longest, microseconds(1)));
  page.galleries.push_back({"Who waits in which call",
                            "A late rank is the light row: the others wait for it, and it waits for nobody." +
                                (per_tile > 1 ? fmt::format(" Each tile adds up {} calls.", per_tile) : "") +
                                selection_note(analysis, shown.size()),
                            {{"Measured waiting", std::move(map)}}});
}

Plot empty_rate_plot() {
  return {{"Message size (bytes)", Axis::Scale::bytes},
          {"Bus bandwidth (GB/s)", Axis::Scale::from_zero},
          {{"transfer", Trace::Source::measured, Trace::Colour::blue, false},
           {"slow or in doubt", Trace::Source::measured, Trace::Colour::vermilion, false},
           {"at least (ranks are missing)", Trace::Source::measured, Trace::Colour::grey, false},
           {"expected", Trace::Source::predicted, Trace::Colour::green}}};
}

void add_rates(const TraceAnalysis& analysis, std::size_t index, Collective collective, Plot& plot) {
  const CallKind& kind = analysis.accounts.kinds[index];
  const TracedGroup& group = analysis.job.groups[kind.group];
  const auto rate = [&](Seconds time) {
    return in_gigabytes_per_second(bus_bandwidth(collective, kind.size, time, group.size));
  };
  const std::size_t if_complete = analysis.grades[index].grade >= KindGrade::doubtful ? 1 : 0;
  if (kind.transfer > Seconds{}) {
    plot.traces[kind.is_complete ? if_complete : 2].dots.push_back(
        {kind.size.value(), rate(kind.transfer), group_text(group)});
  }
  if (const std::optional<ExpectedCall>& expected = analysis.priced.expected[index]) {
    plot.traces.back().dots.push_back(
        {kind.size.value(), rate(expected->time), "", std::pair{rate(expected->high), rate(expected->low)}});
  }
}

void draw_rates(const TraceAnalysis& analysis, Page& page) {
  Gallery gallery{"Transfers by size",
                  "Each point is one kind of call, without its waiting. The kinds that take longest come first."};
  for (const PooledKind& pooled : pooled_kinds(analysis)) {
    const CallKind& kind = analysis.accounts.kinds[pooled.shown];
    const TracedGroup& group = analysis.job.groups[kind.group];
    if (!kind.collective || kind.size_known < SizeKnown::roughly || kind.size <= Bytes{} || group.size < 2) continue;
    const int stride = group.stride().value_or(1);
    const std::string title = fmt::format("{} on {} ranks{}", collective_names[*kind.collective], group.size,
                                          stride > 1 ? fmt::format(", {} apart", stride) : "");
    auto figure = std::ranges::find(gallery.figures, title, &Figure::title);
    if (figure == gallery.figures.end() && gallery.figures.size() == most_rate_plots) continue;
    if (figure == gallery.figures.end()) figure = gallery.figures.insert(figure, {title, empty_rate_plot()});
    add_rates(analysis, pooled.shown, *kind.collective, std::get<Plot>(figure->drawing));
  }
  for (Figure& figure : gallery.figures) {
    std::vector<Trace>& traces = std::get<Plot>(figure.drawing).traces;
    std::ranges::stable_sort(traces.back().dots, {}, &Dot::x);
    std::erase_if(traces, [](const Trace& trace) { return trace.dots.empty(); });
  }
  std::erase_if(gallery.figures, [](const Figure& figure) { return std::get<Plot>(figure.drawing).traces.empty(); });
  if (!gallery.figures.empty()) page.galleries.push_back(std::move(gallery));
}

}  // namespace

void draw_trace(const TraceAnalysis& analysis, Page& page) {
  draw_steps(analysis, page);
  draw_waiting(analysis, page);
  draw_rates(analysis, page);
}

}  // namespace ringside
