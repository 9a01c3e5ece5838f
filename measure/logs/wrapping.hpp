#pragma once

// Tells whether a terminal or a mail program has broken the lines of an nccl-tests log, and which pieces belong
// together.

#include <optional>
#include <string_view>

namespace ringside {

/// The width of the widest line, if nccl-tests' heading goes on in the line where its units should be.
[[nodiscard]] std::optional<std::size_t> wrapped_width(std::string_view head);

/// Whether `next` is the rest of a line, whose last piece had this length.
[[nodiscard]] bool continues_wrapped_line(std::string_view so_far, std::size_t last_piece, std::string_view next,
                                          std::size_t width);

}  // namespace ringside
