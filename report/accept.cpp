#include <fmt/format.h>

#include <algorithm>

#include "core/percent.hpp"
#include "report/accept_tables.hpp"
#include "report/heading.hpp"
#include "report/pages/pages.hpp"
#include "report/verdict_report.hpp"

namespace ringside {
namespace {

constexpr VerdictWords accept_words{
    "accept",
    "Acceptance of hosts and fabric",
    "the expected one",
    {{"The hosts and the fabric pass, within the limits stated here.",
      "These measurements are not enough to accept the cluster.", "The cluster cannot be accepted as it is."}}};

/// The last lines of a launch's output that a page quotes.
constexpr std::size_t most_lines_quoted = 8;

std::ptrdiff_t hosts_with(const Acceptance& acceptance, PartVerdict verdict) {
  return std::ranges::count(acceptance.hosts, verdict, &AcceptedHost::verdict);
}

/// What a reader needs first.
std::vector<Statement> summary_of(const Acceptance& acceptance) {
  std::vector<Statement> lines{
      {"Hosts", fmt::format("{} pass, {} fail, {} inconclusive, {} not tested", hosts_with(acceptance, Verdict::pass),
                            hosts_with(acceptance, Verdict::fail), hosts_with(acceptance, Verdict::inconclusive),
                            hosts_with(acceptance, std::nullopt))}};
  for (const auto& [lead, verdict] : {std::pair<const char*, PartVerdict>{"Failed hosts", Verdict::fail},
                                      {"Inconclusive hosts", Verdict::inconclusive},
                                      {"Hosts not tested", std::nullopt}}) {
    if (std::string list = acceptance.host_list(verdict); !list.empty()) lines.push_back({lead, std::move(list)});
  }
  lines.push_back({"Fabric", fmt::format("{}; {}", verdict_text(acceptance.fabric), acceptance.fabric_reason)});
  return lines;
}

std::string data_line(const Acceptance& acceptance) {
  std::set<std::string> days;
  std::set<std::string> software;
  for (const Observation& run : acceptance.runs) {
    if (run.points.empty()) continue;
    if (run.date.size() >= 10 && run.date[4] == '-') days.insert(run.date.substr(0, 10));
    software.insert(run.tool + (run.nccl.empty() ? "" : " with NCCL " + run.nccl));
  }
  std::string line = "Data: " + counted(std::ssize(acceptance.runs), "run");
  if (!days.empty()) line += " of " + *days.begin() + (days.size() > 1 ? " to " + *days.rbegin() : "");
  return software.empty() ? line
                          : fmt::format("{}, from {}", line, abridged(std::vector(software.begin(), software.end())));
}

std::vector<std::string> accept_conditions(const AcceptOutcome& outcome) {
  const Acceptance& acceptance = outcome.acceptance;
  std::vector lines{cluster_line(outcome.expectations->scenario().cluster()), data_line(acceptance),
                    basis_line(*outcome.expectations)};
  if (const auto loss = acceptance.fleet.noticed_loss) {
    lines.push_back(fmt::format("Also judged by the other hosts: a single run that is {} slower than theirs stands out",
                                percent(*loss)));
  }
  std::vector<std::string> floors;
  std::ranges::transform(acceptance.floors, std::back_inserter(floors), &Floor::text);
  if (!floors.empty())
    lines.push_back(fmt::format("Also judged by the contract's floors: {}", fmt::join(floors, ", ")));
  if (!outcome.assumed.empty()) lines.push_back(assumptions_line(outcome.assumed));
  return lines;
}

/// What a vendor needs to see a fault without Ringside: the command, the software and the last words.
std::vector<std::string> how_it_ran(const Acceptance& acceptance, const std::string& host) {
  const Trial& trial = acceptance.fleet.trials[acceptance.attribution.faults.at(host).front()];
  const Observation& run = *(trial.crash != nullptr ? trial.crash : trial.typical)->run;
  std::vector<std::string> lines;
  if (!run.launch.command.empty())
    lines.emplace_back("That command lacks the site's own arguments for the launcher, which are not stored");
  Variables stack = run.stack;
  stack.erase("binding");
  for (const auto& [name, value] : {std::pair{"gpu", run.gpu}, {"nccl", run.nccl}}) {
    if (!value.empty()) stack.try_emplace(name, value);
  }
  if (!stack.empty()) lines.push_back("Hardware and software: " + words_of(stack, " | ").value_or(""));
  if (!run.env.empty() && run.launch.command.empty())
    lines.push_back("Settings: " + words_of(run.env, " ").value_or(""));
  std::vector<std::string_view> said = split(run.launch.error_output, "\n");
  std::erase_if(said, [](std::string_view line) { return normalized_name(line).empty(); });
  if (!said.empty()) {
    lines.push_back(fmt::format("Its output ends: {}",
                                fmt::join(std::span{said}.last(std::min(said.size(), most_lines_quoted)), " | ")));
  }
  return lines;
}

void complete_page(const Acceptance& acceptance, std::vector<Statement> summary, Page& page) {
  for (std::size_t index = 0; index < std::min(page.statements.size(), acceptance.findings.size()); ++index) {
    const Finding& finding = acceptance.findings[index];
    if (finding.kind != "host" || finding.verdict != Verdict::fail || page.statements[index].lead == "Not shown")
      continue;
    std::ranges::move(how_it_ran(acceptance, finding.job), std::back_inserter(page.statements[index].details));
  }
  if (const auto failed = hosts_with(acceptance, Verdict::fail); failed > 0) {
    page.conclusion += fmt::format(" {} of {} {}.", failed, counted(std::ssize(acceptance.hosts), "host"),
                                   failed == 1 ? "fails" : "fail");
  }
  if (acceptance.fabric == Verdict::fail) page.conclusion += " The fabric fails.";
  if (verdict_of(acceptance.findings) == Verdict::pass) {
    // Whoever signs must see these without scrolling to the end.
    summary.push_back({"Not covered", "The tests say nothing of:", acceptance.coverage.gaps});
    page.signatures = {"Accepted for the site", "For the vendor"};
  }
  page.statements.insert(page.statements.begin(), summary.begin(), summary.end());
  draw_fleet(acceptance, page);
}

}  // namespace

Report report_of(const AcceptOutcome& outcome, Format format) {
  const Acceptance& acceptance = outcome.acceptance;
  std::vector<std::string> names;
  std::ranges::transform(acceptance.hosts, std::back_inserter(names), &AcceptedHost::name);
  Report result =
      verdict_report(accept_words, accept_conditions(outcome), names, acceptance.findings, acceptance.coverage);
  Document& document = result.document;
  const std::vector<Statement> summary = summary_of(acceptance);
  auto place = document.heading.begin();
  for (const Statement& line : summary) place = document.heading.insert(place + 1, line.lead + ": " + line.text);
  document.facts.insert(document.facts.end(), {{"fabric", verdict_text(acceptance.fabric)},
                                               {"fabric_reason", acceptance.fabric_reason},
                                               {"failed_hosts", acceptance.host_list(Verdict::fail)},
                                               {"passed_hosts", acceptance.host_list(Verdict::pass)},
                                               {"assumed", outcome.assumed}});
  add_main_table(accepted_hosts_table(acceptance, outcome.leaves), document);
  document.tables.push_back(fleet_tests_table(acceptance));
  Table& evidence = document.tables.emplace_back(evidence_table(acceptance));
  evidence.in_text = format == Format::html && !evidence.rows.empty();
  document.tables.push_back(skipped_table(outcome.data));
  for (const AcceptedHost& host : acceptance.hosts) {
    result.judgement.metrics.push_back(
        {"ringside_accept_host_status",
         "0 pass, 1 fail, 3 inconclusive or not tested.",
         {{"host", host.name}},
         static_cast<double>(exit_status_of[host.verdict.value_or(Verdict::inconclusive)])});
  }
  if (format == Format::html) complete_page(acceptance, summary, *document.page);
  return result;
}

}  // namespace ringside
