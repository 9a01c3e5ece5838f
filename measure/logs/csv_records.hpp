#pragma once

// Splits CSV text into records and fields, with quoting.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "measure/logs/input.hpp"

namespace ringside {

using Record = std::vector<std::string>;

/// One line's fields, trimmed and without their quotes. Nothing if a quote is left open.
[[nodiscard]] std::optional<Record> split_record(std::string_view text, char separator);

/// The next record, which spans lines where a quoted field does. Throws an InputError for a quote that never closes.
[[nodiscard]] std::optional<Record> next_record(Input& input, char separator);

}  // namespace ringside
