#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "core/document.hpp"
#include "core/names.hpp"

namespace ringside {

enum class Format : std::uint8_t { text, csv, json };
inline constexpr Names<Format, 3> format_names{"format", {"text", "csv", "json"}};

[[nodiscard]] Format format_of_file(const std::filesystem::path& file, const Place& place);
[[nodiscard]] std::string render(const Document& document, Format format);

/// A cell's text, list or NAME=value pairs as one string. Other cells give nothing.
[[nodiscard]] std::optional<std::string> words_of(const Cell& cell, std::string_view separator);

/// Aligned columns; as in nccl-tests, every line that is not a row starts with '#'.
[[nodiscard]] std::string render_text(const Document& document);
[[nodiscard]] std::string render_csv(const Document& document);
[[nodiscard]] std::string render_json(const Document& document);

}  // namespace ringside
