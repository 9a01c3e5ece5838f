#include <fmt/core.h>

#include "report/capacity/bandwidth_report.hpp"
#include "report/capacity/plan_report.hpp"
#include "report/reports.hpp"

namespace ringside {
namespace {

Document plan_report(const CapacityPlan& plan) {
  std::vector<std::int64_t> tied;
  tied.reserve(plan.advice.tied.size());
  for (const std::size_t index : plan.advice.tied) tied.push_back(static_cast<std::int64_t>(index + 1));
  Document document{
      .facts = {{"goal", std::string{aim_names[plan.goal.aim]}},
                {"advised_design", plan.advice.best ? Cell{static_cast<std::int64_t>(*plan.advice.best + 1)} : Cell{}},
                {"anchored", !plan.study.anchors.empty()},
                {"currency", unless_empty(plan.design(plan.focus.value_or(0)).bill.currency)},
                {"has_trade_off", plan.advice.has_trade_off},
                {"tied_designs", tied}},
      .tables = plan_tables(plan),
      .page = std::make_shared<Page>(plan_words(plan))};
  document.page->galleries = plan_galleries(plan);
  return document;
}

/// Text and JSON say what the page says.
void add_words(Document& document) {
  const Page& page = *document.page;
  document.heading = {"Ringside capacity: a prediction, not a measurement"};
  document.heading.insert(document.heading.end(), page.conditions.begin(), page.conditions.end());
  document.heading.insert(document.heading.end(), {"", page.conclusion, ""});
  std::vector<std::string> statements;
  for (const auto& [lead, text, details] : page.statements) {
    statements.push_back(fmt::format("{}: {}", lead, text));
    for (const std::string& detail : details) statements.push_back("  " + detail);
  }
  document.heading.insert(document.heading.end(), statements.begin(), statements.end());
  document.facts.insert(document.facts.begin(),
                        {{"kind", "capacity"}, {"conclusion", page.conclusion}, {"statements", statements}});
}

}  // namespace

std::string_view loss_name(std::string_view bottleneck) {
  constexpr PerParallelism<std::string_view> traffic{{"data-parallel traffic", "tensor-parallel traffic",
                                                      "pipeline traffic", "context-parallel traffic",
                                                      "expert-parallel traffic", "other traffic"}};
  if (const auto kind = parallelism_names.find(bottleneck)) return traffic[*kind];
  if (bottleneck == "bubble") return "the pipeline's bubble";
  return bottleneck == "stragglers" ? "waiting for the slowest GPU" : bottleneck;
}

Report report_of(const CapacityOutcome& outcome, Format format) {
  Document document =
      outcome.plan ? plan_report(*outcome.plan) : bandwidth_report(outcome.variations, outcome.bandwidths);
  if (outcome.plan && outcome.simulated) add_simulation(*outcome.plan, *outcome.simulated, format, document);
  if (!outcome.calibration.empty())
    document.page->conditions.push_back("Collectives are timed with the calibration " + outcome.calibration);
  document.facts.emplace_back("calibration", unless_empty(outcome.calibration));
  add_words(document);
  return {std::move(document)};
}

}  // namespace ringside
