#include "core/regex.hpp"

#include <regex>

namespace ringside {

struct Regex::Compiled {
  std::regex regex;
};

Regex::Regex(const char* pattern, Letters letters)
    : compiled_{std::make_shared<Compiled>(
          Compiled{std::regex{pattern, letters == Letters::any_case ? std::regex::icase : std::regex::ECMAScript}})} {}

std::vector<Regex::Match> Regex::matches_in(const std::string& text) const {
  std::vector<Match> matches;
  for (std::sregex_iterator match{text.begin(), text.end(), compiled_->regex}; match != std::sregex_iterator{}; ++match)
    matches.emplace_back(match->begin(), match->end());
  return matches;
}

std::string Regex::replace_in(const std::string& text, const char* replacement) const {
  return std::regex_replace(text, compiled_->regex, replacement);
}

}  // namespace ringside
