#pragma once

// The entry points for fuzzing: one for each kind of input that Ringside reads.

#include <cstdint>
#include <string_view>

#include "core/names.hpp"

namespace ringside {

/// Each has its seeds in the folder of its name.
enum class FuzzTarget : std::uint8_t { scenario, calibration, measurements, importers, traces, words };
inline constexpr Names<FuzzTarget, 6> fuzz_target_names{
    "target", {"scenario", "calibration", "measurements", "importers", "traces", "words"}};

/// Reads the text and uses what was read. Returns false for an InputError, the only fair way to refuse it; a result
/// that makes no sense throws a logic_error.
bool fuzz(FuzzTarget target, std::string_view text);

}  // namespace ringside
