#pragma once

// Tells what a kernel of the PyTorch profiler was: compute, or which library's call of what size on which group.

#include "trace/readers/kineto_events.hpp"

namespace ringside {

/// Nothing for compute. The call has only what the kernel's name tells.
[[nodiscard]] std::optional<TracedCall> call_of_kernel(std::string_view name);

/// What a kernel, or an operation on the CPU around its launch, says of a call.
struct CallFacts {
  std::optional<Collective> collective;
  SendRole role = SendRole::none;
  bool is_barrier = false;
  Bytes size;
  SizeKnown size_known = SizeKnown::no;
  std::int64_t sequence = no_index;
  int peer = no_index;
  std::optional<int> peer_in_group;
  int group_size = 0;
  std::string group_name;
  std::string group_ranks;
};

/// Nothing for an event that says nothing.
[[nodiscard]] std::optional<CallFacts> facts_in(const KinetoEvent& event);
/// Fills the gaps of `facts`.
void add_facts(const CallFacts& more, CallFacts& facts);

/// The ranks in a list such as "[0, 1]" or "[0, 8, ..., 504]". Empty unless they come to `size`.
[[nodiscard]] std::vector<int> listed_ranks(std::string_view list, int size);

}  // namespace ringside
