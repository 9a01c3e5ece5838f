#pragma once

#include <iosfwd>

#include "cli/commands.hpp"
#include "report/format.hpp"

namespace ringside {

/// Where a command's result goes. The formats are checked before any work is done.
class Output {
 public:
  explicit Output(const Arguments& arguments);
  void write(const Result& result, std::ostream& out) const;

 private:
  Format format_;
  std::filesystem::path report_;
  Format report_format_;
};

}  // namespace ringside
