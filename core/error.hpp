#pragma once

// Errors and warnings about the user's input, each with the file and line or the option that caused it.

#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ringside {

/// Where a value came from: a line of a file, or a command-line option (line 0).
struct Place {
  std::string source;
  int line = 0;
};

/// "file:line: message", less whatever part of the place is unknown.
[[nodiscard]] std::string located(const Place& place, std::string_view message);

/// Input that the user has to change. The message names the cause and a remedy.
class InputError : public std::runtime_error {
 public:
  InputError(const Place& place, std::string_view message)
      : std::runtime_error{located(place, message)}, place_{std::make_shared<Place>(place)} {}

  [[nodiscard]] const Place& place() const { return *place_; }

 private:
  std::shared_ptr<const Place> place_;  ///< shared, so that copying cannot throw
};

/// Input that is accepted but may not do what the user expects.
class Warnings {
 public:
  /// Repeats of a message are dropped.
  void add(const Place& place, std::string_view message);
  void add(const Warnings& more) {
    for (const std::string& message : more.messages()) add({}, message);
  }
  [[nodiscard]] const std::vector<std::string>& messages() const { return messages_; }

 private:
  std::vector<std::string> messages_;
  std::set<std::string> seen_;
};

}  // namespace ringside
