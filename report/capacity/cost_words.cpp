// What a design costs to buy and to run, in words.

#include <fmt/format.h>

#include "core/percent.hpp"
#include "core/rounded.hpp"
#include "report/capacity/plan_report.hpp"

namespace ringside {
namespace {

Statement purchase_statement(const CapacityPlan& plan, const Bill& bill) {
  const auto count = [&](PartKind part_kind) { return grouped(static_cast<double>(bill.counts[part_kind])); };
  const std::string parts =
      fmt::format("Nodes: {}; NICs: {}; switches of {} ports: {}; cables: {}.", count(PartKind::node),
                  count(PartKind::nic), bill.switch_ports, count(PartKind::network_switch), count(PartKind::cable));
  const std::optional<Money> purchase = bill.purchase();
  if (!purchase)
    return {"Parts", parts + (plan.study.designs.size() > 1 ? " With your prices, it gives costs too." : "")};
  constexpr PerPartKind<std::string_view> nouns{{"GPUs", "nodes", "NICs", "switches", "cables"}};
  std::vector<std::string_view> priced;
  for (const PartKind part_kind : part_kind_names.values()) {
    if (bill.prices[part_kind]) priced.push_back(nouns[part_kind]);
  }
  return {bill.electricity > Money{} ? "Purchase" : "Cost",
          fmt::format("{}, at your prices for {}. {}", money(*purchase, bill), fmt::join(priced, ", "), parts)};
}

std::string running_words(const Design& design, const Forecast& forecast) {
  const Bill& bill = design.bill;
  std::vector<std::string> sentences;
  if (bill.power) sentences.push_back(fmt::format("It draws {} kW.", rounded(*bill.power / kilowatt)));
  if (const auto cost = bill.cost(); cost && bill.lifetime) {
    sentences.push_back(fmt::format("Over {:g} years it costs {}, {}.", *bill.lifetime / year, money(*cost, bill),
                                    bill.electricity > Money{}
                                        ? "of which " + money(bill.electricity, bill) + " is electricity"
                                        : "without electricity"));
  }
  if (const auto each = design.cost_of_million_tokens(forecast.step.total())) {
    const auto at = [&](Seconds step) {
      return rounded(design.cost_of_million_tokens(step).value_or(Money{}).value());
    };
    sentences.push_back(fmt::format("If it is never idle, a million tokens cost {}, likely between {} and {}{}.",
                                    money(*each, bill), at(forecast.low), at(forecast.high),
                                    forecast.plan.serving ? ", for their decoding alone" : ""));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::string failure_words(const Goodput& goodput) {
  std::string words = fmt::format("With a checkpoint every {} minutes", rounded(goodput.interval / minute));
  if (goodput.between_failures)
    words += fmt::format(" and a failure every {} hours", rounded(*goodput.between_failures / hour));
  return fmt::format("{}, {} of the time is lost. Days, costs a token and the ranking count that.", words,
                     percent(1 - goodput.share));
}

std::string terms_words(const EqualTerms& terms, const Bill& bill) {
  const double amount = terms.amount.value_or(0);
  if (terms.resource == Resource::gpus) return fmt::format("Each design has {} GPUs.", grouped(amount));
  const bool by_cost = terms.resource == Resource::budget;
  const double used = by_cost ? bill.cost().value_or(Money{}).value() : bill.power.value_or(Power{}) / kilowatt;
  return fmt::format(
      "Each design is the largest within {} that its racks and its layout divide; this one uses {} of "
      "that. The batch is rounded to suit each.",
      by_cost ? money(Money{amount}, bill) : rounded(amount) + " kW", percent(used / amount));
}

}  // namespace

std::string money(Money amount, const Bill& bill) {
  return rounded(amount.value()) + (bill.currency.empty() ? "" : " " + bill.currency);
}

std::vector<Statement> cost_statements(const CapacityPlan& plan, std::size_t focus) {
  const Design& design = plan.design(focus);
  const Forecast& forecast = plan.forecast(focus);
  std::vector statements{purchase_statement(plan, design.bill)};
  if (std::string running = running_words(design, forecast); !running.empty())
    statements.push_back({"Running it", running});
  if (forecast.goodput.share < 1) statements.push_back({"Failures", failure_words(forecast.goodput)});
  if (const auto& terms = plan.study.equal) statements.push_back({"Equal terms", terms_words(*terms, design.bill)});
  return statements;
}

}  // namespace ringside
