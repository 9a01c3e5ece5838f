#pragma once

// The output formats, and the function that writes each.

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>

#include "core/document.hpp"
#include "core/names.hpp"
#include "render/judgement.hpp"

namespace ringside {

enum class Format : std::uint8_t { text, csv, json, prometheus, junit, html, dot };
inline constexpr Names<Format, 7> format_names{"format", {"text", "csv", "json", "prometheus", "junit", "html", "dot"}};

[[nodiscard]] Format format_of_file(const std::filesystem::path& file, const Place& place);
/// Prometheus and JUnit show the judgement, and the other formats the document.
void write_document(std::ostream& out, const Document& document, Format format, const Judgement& judgement = {});
[[nodiscard]] std::string render(const Document& document, Format format, const Judgement& judgement = {});

/// A cell's text, list or NAME=value pairs as one string. Other cells give nothing.
[[nodiscard]] std::optional<std::string> words_of(const Cell& cell, std::string_view separator);

/// A cell as text and HTML show it.
[[nodiscard]] std::string cell_text(const Cell& cell, int decimals);

/// Valid UTF-8 on one line, without control characters: user text must not start a line that looks like a row.
[[nodiscard]] std::string printable(std::string text);
/// The same for a message, which keeps its lines.
[[nodiscard]] std::string printable_lines(std::string_view text);

/// Aligned columns; as in nccl-tests, every line that is not a row starts with '#'.
void write_text(std::ostream& out, const Document& document);
void write_csv(std::ostream& out, const Document& document);
void write_json(std::ostream& out, const Document& document);
/// One file that needs no other: the page, then the tables of text.
[[nodiscard]] std::string render_html(const Document& document);
[[nodiscard]] std::string render_prometheus(const Judgement& judgement);
[[nodiscard]] std::string render_junit(const Judgement& judgement);

}  // namespace ringside
