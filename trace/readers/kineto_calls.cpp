#include "trace/readers/kineto_calls.hpp"

#include <algorithm>
#include <cmath>

#include "core/datatype.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

/// By the names of PyTorch's scalar types, and of the C++ types that older traces give.
std::optional<Bytes> torch_element_size(std::string_view type) {
  constexpr auto sizes = std::to_array<std::pair<std::string_view, int>>({{"long", 8},
                                                                          {"longint", 8},
                                                                          {"short", 2},
                                                                          {"shortint", 2},
                                                                          {"byte", 1},
                                                                          {"bool", 1},
                                                                          {"signedchar", 1},
                                                                          {"unsignedchar", 1},
                                                                          {"complexfloat", 8},
                                                                          {"complexdouble", 16}});
  if (type.starts_with("c10::")) type.remove_prefix(5);
  const std::string name = normalized_name(type);
  if (name.starts_with("float8") || name.starts_with("float4")) return bytes(1);
  for (const auto& [word, size] : sizes) {
    if (name == word) return bytes(size);
  }
  const std::optional<Datatype> known = find_datatype(name);
  return known ? std::optional{element_size(*known)} : std::nullopt;
}

CallFacts named_facts(std::string_view name) {
  TracedCall call;
  name_call(name, call);
  return {.collective = call.collective, .role = call.role, .is_barrier = call.is_barrier};
}

void set_size(double elements, std::string_view type, SizeKnown known, CallFacts& facts) {
  const std::optional<Bytes> element = torch_element_size(type);
  const bool is_in_range = element && elements >= 0 && *element * elements <= largest_size;
  if (!element || !is_in_range) return;
  facts.size = *element * elements;
  facts.size_known = known;
}

CallFacts facts_of_fields(const CallFields& fields) {
  CallFacts facts = named_facts(fields.collective);
  const bool is_alltoall = facts.collective == Collective::alltoall;
  // Only the root of a gather or a scatter has the whole buffer.
  const bool is_rough = contains(fields.collective, "coalesced") || fields.has_splits ||
                        facts.collective == Collective::gather || facts.collective == Collective::scatter;
  set_size(is_alltoall && fields.elements_in >= 0 ? fields.elements_in : fields.elements, fields.dtype,
           is_rough ? SizeKnown::roughly : SizeKnown::exactly, facts);
  if (is_alltoall) facts.is_barrier = !fields.has_splits;
  facts.sequence = fields.sequence;
  facts.peer = fields.peer;
  facts.group_size = fields.group_size;
  facts.group_name = fields.group_name;
  facts.group_ranks = fields.group_ranks;
  return facts;
}

/// Of "nccl:all_reduce" or "nccl:send 0->1". Its input is what the rank puts in.
CallFacts facts_of_annotation(const KinetoEvent& event) {
  CallFacts facts = named_facts(event.name);
  const bool is_share = facts.collective == Collective::all_gather || facts.collective == Collective::gather;
  const bool is_rough = contains(event.name, "coalesced") || facts.collective == Collective::scatter;
  const SizeKnown whole = is_rough ? SizeKnown::roughly : SizeKnown::exactly;
  set_size(event.input_elements[0], event.input_type, is_share && !is_rough ? SizeKnown::share : whole, facts);
  if (const auto words = split(event.name, " <->"); words.size() == 3 && facts.role != SendRole::none) {
    const auto peer = to_integer(words.back());
    if (peer && *peer < most_traced_ranks) facts.peer_in_group = static_cast<int>(*peer);
  }
  return facts;
}

/// Of c10d's all_gather and reduce_scatter, whose two inputs are the whole buffer and one share.
CallFacts facts_of_operator(const KinetoEvent& event) {
  CallFacts facts = named_facts(event.name);
  const auto [share, whole] = std::minmax(event.input_elements[0], event.input_elements[1]);
  const bool is_in_range = share > 0 && whole / share <= most_traced_ranks;
  if (!is_in_range) return facts;
  set_size(whole, event.input_type, SizeKnown::exactly, facts);
  facts.group_size = static_cast<int>(std::round(whole / share));
  return facts;
}

}  // namespace

std::optional<TracedCall> call_of_kernel(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  name = name.substr(0, name.find('<'));
  const auto has_any = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return contains(name, part); });
  };
  // NCCL may run any collective in its SendRecv or Generic kernel, so only the other names tell something.
  if (name.starts_with("nccl") || name.starts_with("rccl") || name.starts_with("msccl"))
    return TracedCall{.is_barrier = has_any({"AllReduce", "AllGather", "ReduceScatter"})};
  if (has_any({"cross_device_reduce", "multimem_all_reduce", "_shot_all_reduce"}))
    return TracedCall{.collective = Collective::all_reduce, .library = CallLibrary::vllm, .is_barrier = true};
  if (has_any({"dpsk::ep::", "deep_ep::"}))
    return TracedCall{.collective = Collective::alltoall, .library = CallLibrary::deepep};
  return std::nullopt;
}

std::optional<CallFacts> facts_in(const KinetoEvent& event) {
  if (const std::string& name = event.call.collective; !name.empty())
    return name == "wait" || name == "init" ? std::nullopt : std::optional{facts_of_fields(event.call)};
  if (event.name.starts_with("nccl:")) return facts_of_annotation(event);
  if (event.name == "c10d::_allgather_base_" || event.name == "c10d::_reduce_scatter_base_")
    return facts_of_operator(event);
  return std::nullopt;
}

void add_facts(const CallFacts& more, CallFacts& facts) {
  if (!facts.collective)
    std::tie(facts.collective, facts.role, facts.is_barrier) = std::tie(more.collective, more.role, more.is_barrier);
  if (facts.size_known < SizeKnown::roughly && more.size_known > facts.size_known)
    std::tie(facts.size, facts.size_known) = std::tie(more.size, more.size_known);
  if (facts.sequence == no_index) facts.sequence = more.sequence;
  if (facts.peer == no_index) facts.peer = more.peer;
  if (!facts.peer_in_group) facts.peer_in_group = more.peer_in_group;
  if (facts.group_size == 0) facts.group_size = more.group_size;
  if (facts.group_name.empty()) facts.group_name = more.group_name;
  if (facts.group_ranks.empty()) facts.group_ranks = more.group_ranks;
}

std::vector<int> listed_ranks(std::string_view list, int size) {
  std::vector<int> ranks;
  for (const std::string_view word : split(list, "[],. ")) {
    const auto rank = to_integer(word);
    if (!rank || *rank >= most_traced_ranks) return {};
    ranks.push_back(static_cast<int>(*rank));
  }
  if (!contains(list, "...")) return size == 0 || std::ssize(ranks) == size ? ranks : std::vector<int>{};
  // A cut list can be completed if its ranks are evenly spaced.
  if (ranks.size() < 2 || std::ssize(ranks) > size) return {};
  const std::int64_t stride = ranks[1] - ranks[0];
  if (stride <= 0 || ranks[0] + stride * (size - 1) >= most_traced_ranks) return {};
  std::vector<int> all(size);
  for (int index = 0; index < size; ++index) all[index] = static_cast<int>(ranks[0] + stride * index);
  if (ranks.back() == all.back()) ranks.pop_back();
  return std::equal(ranks.begin(), ranks.end(), all.begin()) ? all : std::vector<int>{};
}

}  // namespace ringside
