#pragma once

#include <iosfwd>

#include "cli/commands.hpp"
#include "report/format.hpp"

namespace ringside {

/// Where a command's result goes. The formats are checked before any work is done. The arguments must outlive it.
class Output {
 public:
  explicit Output(const Arguments& arguments);
  void write(const Result& result, std::ostream& out) const;

  [[nodiscard]] bool has(Format format) const { return format_ == format || report_format_ == format; }

 private:
  const Arguments& arguments_;
  Format format_;
  Format report_format_;
};

/// Charts take work, which only HTML needs.
[[nodiscard]] inline bool wants_charts(const Arguments& arguments) { return Output{arguments}.has(Format::html); }

}  // namespace ringside
