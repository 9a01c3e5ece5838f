#include "core/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ringside {

std::string located(const Place& place, std::string_view message) {
  if (place.source.empty()) return std::string{message};
  if (place.line == 0) return fmt::format("{}: {}", place.source, message);
  return fmt::format("{}:{}: {}", place.source, place.line, message);
}

void Warnings::add(const Place& place, std::string_view message) {
  std::string text = located(place, message);
  if (std::ranges::find(messages_, text) == messages_.end()) messages_.push_back(std::move(text));
}

}  // namespace ringside
