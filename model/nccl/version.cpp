#include "model/nccl/version.hpp"

#include <fmt/core.h>

#include <charconv>

#include "core/nccl_code.hpp"
#include "core/text.hpp"

namespace ringside {
namespace {

/// The numbers between the dots; empty if there is anything else.
std::vector<int> numbers_of(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  std::vector<int> numbers;
  for (const std::string_view part : split(text.substr(0, text.find_first_of("+-")), ".")) {
    const auto [end, failure] = std::from_chars(part.data(), part.data() + part.size(), numbers.emplace_back());
    if (failure != std::errc{} || end != part.data() + part.size()) return {};
  }
  return numbers.size() == 1 ? numbers_of(nccl_version_text(numbers.front())) : numbers;
}

}  // namespace

std::string NcclVersion::text() const {
  return patch == last_patch ? fmt::format("2.{}", minor) : fmt::format("2.{}.{}", minor, patch);
}

NcclVersion parse_nccl_version(const TextValue& release, Warnings& warnings) {
  const std::vector<int> numbers = numbers_of(release.text);
  if (numbers.size() < 2 || numbers.size() > 3 || numbers[0] != 2) {
    release.origin.refuse(
        fmt::format(R"(is '{}'; give a release of NCCL 2, such as "2.21.5" or "2.21")", release.text));
  }
  const NcclVersion version{numbers[1], numbers.size() == 3 ? numbers[2] : NcclVersion::last_patch};
  if (version.minor > newest_nccl.minor) {
    warnings.add(release.origin.place,
                 fmt::format("NCCL {} is newer than the model; its choices are predicted as those of {}",
                             version.text(), newest_nccl.text()));
  }
  return version;
}

}  // namespace ringside
