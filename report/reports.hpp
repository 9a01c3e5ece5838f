#pragma once

// Puts each command's outcome into words, tables and pictures, which render/ then writes in a format.

#include "api/commands.hpp"
#include "render/format.hpp"

namespace ringside {

struct Report {
  Document document;
  Judgement judgement;                  ///< for Prometheus and JUnit
  std::optional<std::string> verbatim;  ///< what stands for the document in this format
};

// Each leaves out the work that the format does not show, such as the charts of HTML.

[[nodiscard]] Report report_of(const PredictOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const InitOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const TopologyOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const MeasureOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const CalibrateOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const CheckOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const CompareOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const LocateOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const AcceptOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const TraceOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const TuneOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const CapacityOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const ParametersOutcome& outcome, Format format);
[[nodiscard]] Report report_of(const Data& data, Format format);
[[nodiscard]] Report report_of(const GpuCatalog& gpus, Format format);

}  // namespace ringside
