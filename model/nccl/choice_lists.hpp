#pragma once

// Parses NCCL's list-valued variables: NCCL_ALGO, NCCL_PROTO, NCCL_IB_HCA and NCCL_SOCKET_IFNAME.

#include <optional>

#include "model/algorithms/algorithm.hpp"
#include "model/nccl/environment.hpp"
#include "model/nccl/version.hpp"

namespace ringside {

/// The candidates that NCCL_ALGO or NCCL_PROTO leaves, for each collective.
class ChoiceList {
 public:
  ChoiceList() = default;
  /// Reads "Ring,Tree", "^NVLS" or, from NCCL 2.24, "ring;allreduce:^ring". `words` are the names in the order of ids.
  ChoiceList(const EnvVariable& variable, std::span<const std::string_view> words, NcclVersion version,
             Warnings& warnings);

  /// Empty where the variable says nothing about this collective.
  template <class Enum>
  [[nodiscard]] std::optional<bool> allows(Collective collective, Enum choice) const {
    const auto& mask = masks_[collective];
    if (!mask) return std::nullopt;
    return (*mask >> static_cast<unsigned>(choice) & 1U) != 0;
  }

 private:
  EnumArray<Collective, std::optional<unsigned>, collective_names.words.size()> masks_;
};

/// The NICs, by index, that a list in the syntax of NCCL_IB_HCA or NCCL_SOCKET_IFNAME selects. Where the scenario does
/// not name the NICs, `names` is empty and the result comes with a warning about what was assumed.
[[nodiscard]] std::vector<int> select_nics(const EnvVariable& variable, std::span<const std::string> names, int count,
                                           Warnings& warnings);

}  // namespace ringside
