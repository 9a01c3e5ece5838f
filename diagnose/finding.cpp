#include "diagnose/finding.hpp"

#include <algorithm>

namespace ringside {

Verdict verdict_of(std::span<const Finding> findings) {
  return findings.empty() ? Verdict::pass : std::ranges::max_element(findings, {}, &Finding::verdict)->verdict;
}

}  // namespace ringside
