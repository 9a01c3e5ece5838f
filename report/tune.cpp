#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/percent.hpp"
#include "core/rounded.hpp"
#include "core/statistics.hpp"
#include "render/page.hpp"
#include "report/heading.hpp"
#include "report/reports.hpp"

namespace ringside {
namespace {

double saved_percent(double gain) { return -100 * std::expm1(-gain); }

Table settings_table(std::string key, std::string title, std::vector<Column> more) {
  Table table{std::move(key),
              std::move(title),
              {{"collective", "collective"},
               {"nodes", "nodes"},
               {"ranks", "ranks"},
               {"from_bytes"},
               {"to_bytes"},
               {"sizes", "sizes"},
               {"algorithm", "algorithm"},
               {"protocol", "protocol"},
               {"gain_percent", "time saved", "%", 1},
               {"gain_percent_low", "low", "%", 0},
               {"gain_percent_high", "high", "%", 0},
               {"variables"}}};
  std::ranges::move(more, std::back_inserter(table.columns));
  table.columns.push_back({"setting", "variables"});
  return table;
}

void add_setting(const TuningRule& rule, std::vector<Cell> more, Table& table) {
  const ForcedChoice& choice = rule.choice;
  std::vector<Cell>& row = table.rows.emplace_back(std::vector<Cell>{
      std::string{collective_names[rule.collective]}, rule.nodes, rule.ranks, whole_bytes(rule.from),
      whole_bytes(rule.to),
      rule.from == rule.to ? format_size(rule.from) : format_size(rule.from) + " to " + format_size(rule.to),
      choice.algorithm ? Cell{std::string{algorithm_names[*choice.algorithm]}} : Cell{},
      choice.protocol ? Cell{std::string{protocol_names[*choice.protocol]}} : Cell{}, saved_percent(rule.gain),
      saved_percent(rule.gain - z_90 * rule.error), saved_percent(rule.gain + z_90 * rule.error), rule.setting});
  std::ranges::move(more, std::back_inserter(row));
  row.emplace_back(assignments(rule.setting));
}

Table rules_table(std::string key, std::string title, std::span<const TuningRule> rules) {
  Table table = settings_table(std::move(key), std::move(title), {{"launches", "launches"}});
  for (const TuningRule& rule : rules) add_setting(rule, {static_cast<std::int64_t>(rule.launches)}, table);
  table.in_text = !rules.empty();
  return table;
}

Table candidates_table(const TuneOutcome& outcome) {
  Table table = settings_table("candidates", "Worth measuring; no rule rests on these",
                               {{"basis", "basis"}, {"expected_saving_percent", "of all time", "%", 1}});
  for (const auto& [rule, saving] : outcome.candidates)
    add_setting(rule, {saving ? "predicted" : "too few launches", saving ? Cell{100 * *saving} : Cell{}}, table);
  table.in_text = !table.rows.empty();
  table.notes = {
      "low and high bound a 90% interval. A setting that is predicted to lose is listed if that may be wrong.",
      fmt::format("of all time is what it is expected to save {}, if it is used only where it wins.",
                  outcome.has_workload ? "of the workload's calls" : "on average over the sizes")};
  return table;
}

Table failures_table(const Contests& contests) {
  Table table{"failures",
              "Runs that failed; their settings are never advised",
              {{"collective", "collective"}, {"status", "status"}, {"setting", "variables"}, {"problem", "problem"}}};
  for (const auto& [setting, run] : contests.failed) {
    const auto collective = run->collective;
    table.rows.push_back({collective ? Cell{std::string{collective_names[*collective]}} : Cell{},
                          std::string{status_names[run->status]},
                          setting.empty() ? "the default" : assignments(setting), run->problem});
  }
  table.in_text = !table.rows.empty();
  return table;
}

std::string tuning_conclusion(const TuneOutcome& outcome) {
  const Tuning& tuning = outcome.tuning;
  if (outcome.runs.empty()) {
    if (outcome.candidates.empty()) return "The model finds no setting that is worth measuring.";
    return fmt::format("The model proposes {}. It can be wrong, so add --measure before you use one.",
                       counted(std::ssize(outcome.candidates), "setting"));
  }
  if (tuning.compared == 0) {
    return "Nothing was compared: that takes good runs of one job at the same sizes, with the default and with another "
           "setting. A log shows its variables under NCCL_DEBUG=INFO, and a CSV file in the column env.";
  }
  if (tuning.is_too_noisy()) {
    return fmt::format(
        "No rule, and no answer: the launches are so noisy that they could hide a gain of {:.0f}%. Measure again on "
        "idle hosts, or with more launches.",
        saved_percent(tuning.resolution));
  }
  if (outcome.is_inconclusive())
    return "No rule, and no verdict: the race was cut short, or a run of the default failed.";
  if (!tuning.rules.empty()) {
    const auto [least, most] = std::ranges::minmax(tuning.rules, {}, &TuningRule::gain);
    const auto saved = [](const TuningRule& rule) { return percent(saved_percent(rule.gain) / 100); };
    return fmt::format("Measurements back {}. At the sizes listed, calls take {} less time.",
                       counted(std::ssize(tuning.rules), "rule"),
                       saved(least) == saved(most) ? saved(most) : saved(least) + " to " + saved(most));
  }
  if (tuning.has_barred_win) {
    return "No rule: a setting wins, but a run with it or a part of it failed, or it loses on a job that the rule "
           "would hit too.";
  }
  if (!tuning.unusable.empty())
    return "No rule: a setting wins at some sizes, but it holds for a whole job, and not all sizes are known to gain.";
  if (!tuning.unproven.empty())
    return "No rule yet: some settings look faster, but not beyond the noise. Launch them and the default again.";
  return fmt::format(
      "The default is right: no setting that was measured beats it beyond the noise, which could hide a gain of "
      "{:.0f}%.",
      saved_percent(tuning.resolution));
}

std::vector<Statement> usage_of(const TuneOutcome& outcome) {
  std::vector<Statement> statements;
  if (const auto& race = outcome.race) {
    statements.push_back({"Launches", fmt::format("{} in {}, where the full grid would take {}.{}", race->launches,
                                                  rounded(race->time), race->launches_of_grid,
                                                  race->is_cut_short ? " It was cut short; raise --budget." : "")});
  }
  if (outcome.tuning.rules.empty()) return statements;
  if (const Variables plain = plain_variables(outcome.tuning); !plain.empty()) {
    statements.push_back(
        {"One setting is best throughout",
         fmt::format("{}. It was {}, and applies to all calls.", assignments(plain), measured_range(outcome.tuning))});
  }
  if (std::ranges::none_of(outcome.tuning.rules, [](const TuningRule& rule) { return rule.choice.is_all; }))
    return statements;
  if (outcome.file.empty()) {
    statements.push_back({"To use the rules", "Write them with -o rules.conf."});
  } else if (outcome.format != RulesFormat::variables) {
    statements.push_back({"To use the rules", "Put the file where every host reads it, and launch with " +
                                                  assignments(variables_to_load(outcome.format, outcome.file))});
  }
  if (!outcome.file.empty() && outcome.format == RulesFormat::plugin) {
    statements.push_back(
        {"Take care", "NCCL loads only one tuner, so this plugin displaces a cloud's own, such as that of AWS."});
  }
  return statements;
}

/// The measured gain of each setting over the default's launches.
Gallery gains_gallery(const Contests& contests) {
  constexpr std::size_t most_figures = 12;
  constexpr std::size_t colours = 7;
  Gallery gallery{"Each setting against the default", "Above 100%, a setting is faster."};
  for (const Standings& standings : standings_of(contests.all)) {
    Plot plot{{"Size (bytes)", Axis::Scale::bytes}, {"Speed (% of the default's)", Axis::Scale::from_zero}};
    for (std::size_t other = 0; other < std::min(colours, standings.gains.size()); ++other) {
      const Contestant& contestant = standings.contest->others[other];
      const ForcedChoice choice = choice_forced_by(contestant.setting, standings.contest->collective);
      const bool is_of_mpi = choice.algorithm && !choice.tuned_number.empty();
      Trace trace{is_of_mpi ? fmt::format("{} ({})", algorithm_names[*choice.algorithm], choice.tuned_number)
                            : assignments(contestant.setting),
                  Trace::Source::measured, static_cast<Trace::Colour>(other)};
      for (std::size_t size = 0; size < standings.sizes.size(); ++size) {
        if (const auto& gain = standings.gains[other][size])
          trace.dots.push_back({standings.sizes[size].value(), 100 * std::exp(gain->gain)});
      }
      if (!trace.dots.empty()) plot.traces.push_back(std::move(trace));
    }
    if (!plot.traces.empty() && gallery.figures.size() < most_figures)
      gallery.figures.push_back({job_name(standings.contest->usual.front()), std::move(plot)});
  }
  return gallery;
}

}  // namespace

Report report_of(const TuneOutcome& outcome, Format format) {
  const bool is_measured = !outcome.runs.empty();
  Page page{.title = "Tuning",
            .badge = is_measured ? "Measured" : "Predicted, not measured",
            .conclusion = tuning_conclusion(outcome),
            .statements = usage_of(outcome),
            .conditions = {cluster_line(outcome.scenario.cluster())}};
  if (Gallery gallery = format == Format::html ? gains_gallery(outcome.contests) : Gallery{}; !gallery.figures.empty())
    page.galleries.push_back(std::move(gallery));
  Document document{
      .heading = {fmt::format("Ringside tune: {}{}",
                              is_measured ? "from " + counted(std::ssize(outcome.runs), "run")
                                          : "a prediction, not a measurement",
                              outcome.file.empty() ? "" : ", written to " + outcome.file),
                  page.conditions.front(), page.conclusion},
      .facts = {{"kind", "tuning"},
                {"conclusion", page.conclusion},
                {"variables", plain_variables(outcome.tuning)},
                {"file", unless_empty(outcome.file)},
                {"launches", outcome.race ? Cell{static_cast<std::int64_t>(outcome.race->launches)} : Cell{}},
                {"launches_of_grid",
                 outcome.race ? Cell{static_cast<std::int64_t>(outcome.race->launches_of_grid)} : Cell{}}},
      .tables = {rules_table("rules", "Rules, as measured; low and high bound a 90% interval", outcome.tuning.rules),
                 candidates_table(outcome),
                 rules_table("partial_wins", "Gains of settings that hold for a whole job; try them on yours",
                             outcome.tuning.unusable),
                 failures_table(outcome.contests)}};
  // CSV has the first table alone.
  if (!is_measured) std::swap(document.tables[0], document.tables[1]);
  for (const Statement& statement : page.statements) document.heading.push_back(statement.lead + ": " + statement.text);
  document.page = std::make_shared<Page>(std::move(page));
  return {std::move(document)};
}

}  // namespace ringside
