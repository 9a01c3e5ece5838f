#include "core/error.hpp"

#include <fmt/core.h>

namespace ringside {

std::string located(const Place& place, std::string_view message) {
  if (place.source.empty()) return std::string{message};
  if (place.line == 0) return fmt::format("{}: {}", place.source, message);
  return fmt::format("{}:{}: {}", place.source, place.line, message);
}

void Warnings::add(const Place& place, std::string_view message) {
  std::string text = located(place, message);
  if (seen_.insert(text).second) messages_.push_back(std::move(text));
}

}  // namespace ringside
