#pragma once

#include "core/setting.hpp"

namespace ringside {

/// A value from an option or a variable, to be checked as a file's would be. Messages call it `name`.
[[nodiscard]] inline Setting lone_setting(std::string name, std::string text, Place place = {}) {
  Setting setting = text_setting(std::move(text), std::move(place));
  setting.path = std::move(name);
  return setting;
}

}  // namespace ringside
