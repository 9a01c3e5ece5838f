#pragma once

#include "cli/arguments.hpp"
#include "core/document.hpp"
#include "core/error.hpp"
#include "report/format.hpp"

namespace ringside {

inline constexpr int exit_done = 0;
inline constexpr int exit_fail = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_inconclusive = 3;

/// Of a command that can end in more than one way.
struct Result {
  Document document;
  int status = exit_done;
  Judgement judgement;
  std::map<Format, std::string> verbatim;  ///< what stands for the document in some formats
};

/// Progress goes to `err`.
[[nodiscard]] Document predict(const Arguments& arguments, std::ostream& err, Warnings& warnings);
[[nodiscard]] Document read(const Arguments& arguments, std::istream& in, Warnings& warnings);
[[nodiscard]] Document calibrate(const Arguments& arguments, std::istream& in, Warnings& warnings);
[[nodiscard]] Result check(const Arguments& arguments, std::istream& in, Warnings& warnings);
[[nodiscard]] Result compare(const Arguments& arguments, std::istream& in, Warnings& warnings);
[[nodiscard]] Result locate(const Arguments& arguments, std::istream& in, Warnings& warnings);
/// Progress goes to `err`.
[[nodiscard]] Result measure(const Arguments& arguments, std::ostream& err, Warnings& warnings);
[[nodiscard]] Document capacity(const Arguments& arguments, Warnings& warnings);
[[nodiscard]] Result init(const Arguments& arguments, std::istream& in, Warnings& warnings);
[[nodiscard]] Result show_topology(const Arguments& arguments, Warnings& warnings);
[[nodiscard]] Document list_presets(const Arguments& arguments);
[[nodiscard]] Document list_parameters(const Arguments& arguments);

}  // namespace ringside
