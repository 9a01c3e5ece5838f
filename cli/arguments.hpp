#pragma once

// Turns the words of a command line into a command's request.

#include <array>
#include <iosfwd>
#include <ringside/commands.hpp>
#include <variant>

namespace ringside {

using AnyRequest = std::variant<api::PredictRequest, api::InitRequest, api::TopologyRequest, api::MeasureRequest,
                                api::ReadRequest, api::CalibrateRequest, api::CheckRequest, api::CompareRequest,
                                api::LocateRequest, api::AcceptRequest, api::TraceRequest, api::TuneRequest,
                                api::CapacityRequest, api::PresetsRequest, api::ParametersRequest>;

inline constexpr auto command_names =
    std::to_array<std::string_view>({"predict", "presets", "parameters", "read", "calibrate", "measure", "check",
                                     "compare", "locate", "accept", "trace", "tune", "capacity", "init", "topology"});

struct Arguments {
  AnyRequest request;
  std::string format = "text";
  std::vector<std::string> words;  ///< as they were typed, from the command on
};

/// Returns nothing after printing the help or the version. Throws an InputError for bad usage.
[[nodiscard]] std::optional<Arguments> parse_arguments(std::vector<std::string> words, std::ostream& out);

}  // namespace ringside
