#pragma once

// The report of `capacity` with a workload: its sentences, charts and tables.

#include "capacity/plan.hpp"
#include "capacity/simulated_step.hpp"
#include "core/document.hpp"
#include "render/format.hpp"
#include "render/page.hpp"

namespace ringside {

/// "data-parallel traffic", for a kind of traffic or another of StepTime's bottlenecks.
[[nodiscard]] std::string_view loss_name(std::string_view bottleneck);

/// The conclusion and its statements, in plain words.
[[nodiscard]] Page plan_words(const CapacityPlan& plan);
[[nodiscard]] std::vector<Gallery> plan_galleries(const CapacityPlan& plan);
[[nodiscard]] std::vector<Table> plan_tables(const CapacityPlan& plan);

// The parts of those words. `focus` is a design with a forecast.
[[nodiscard]] std::string speed_words(const Forecast& forecast);
[[nodiscard]] std::string conclusion_of(const CapacityPlan& plan, std::size_t focus);
/// How its neighbours compare with it, one statement for each variation but the nodes.
[[nodiscard]] std::vector<Statement> comparisons_with(const CapacityPlan& plan, std::size_t focus);
[[nodiscard]] Statement reversals_statement(const CapacityPlan& plan, std::size_t focus);
[[nodiscard]] std::vector<Statement> cost_statements(const CapacityPlan& plan, std::size_t focus);
/// "1.2 million EUR".
[[nodiscard]] std::string money(Money amount, const Bill& bill);
/// Of a training job: "TP 4, PP 4, VP 5, micro-batch 1 of 2,048, ZeRO-1". Empty for any other.
[[nodiscard]] std::string layout_words(const Workload& workload);

/// Adds what the flow engine says of the focus to the plan's tables and page.
void add_simulation(const CapacityPlan& plan, const SimulatedStep& step, Format format, Document& document);

// These require a forecast of inference.
[[nodiscard]] std::string decode_words(const Forecast& forecast);
[[nodiscard]] std::vector<Statement> inference_statements(const Forecast& forecast);
[[nodiscard]] Table inference_table(const CapacityPlan& plan);

}  // namespace ringside
