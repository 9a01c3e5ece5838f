#pragma once

#include "core/setting.hpp"

namespace ringside {

/// A value from an option or a variable, to be checked as a file's would be. Messages call it `name`.
[[nodiscard]] inline Setting lone_setting(std::string name, std::string text, Place place = {}) {
  Setting setting = text_setting(std::move(text), std::move(place));
  setting.path = std::move(name);
  return setting;
}

/// Takes "5" and "5%", between limits in percent, and gives 0.05.
[[nodiscard]] inline double read_percentage(Setting setting, double least, double most) {
  std::string_view text = setting.text();
  if (text.ends_with('%')) text.remove_suffix(1);
  setting.spelling = std::string{trimmed(text)};
  return setting.real(least, most) / 100;
}

}  // namespace ringside
