#include "trace/readers/recording.hpp"

#include <fmt/core.h>

#include "core/rounded.hpp"

namespace ringside {

void name_call(std::string_view name, TracedCall& call) {
  using enum Collective;
  // The first that fits counts, so longer words come before their parts.
  constexpr auto words = std::to_array<std::pair<std::string_view, Collective>>({{"reducescatter", reduce_scatter},
                                                                                 {"allgather", all_gather},
                                                                                 {"allreduce", all_reduce},
                                                                                 {"barrier", all_reduce},
                                                                                 {"alltoall", alltoall},
                                                                                 {"broadcast", broadcast},
                                                                                 {"send", sendrecv},
                                                                                 {"recv", sendrecv},
                                                                                 {"gather", gather},
                                                                                 {"scatter", scatter},
                                                                                 {"reduce", reduce}});
  const std::string plain = normalized_name(name);
  for (const auto& [word, collective] : words) {
    if (!contains(plain, word)) continue;
    call.collective = collective;
    call.is_barrier = collective != sendrecv && !is_rooted(collective) && !contains(plain, "alltoallv");
    if (collective == sendrecv) call.role = word == "send" ? SendRole::sender : SendRole::receiver;
    return;
  }
}

void limit_count(std::size_t count, std::size_t most, std::string_view what, const std::string& file) {
  if (count <= most) return;
  throw InputError{{file},
                   fmt::format("is past the limit of {} {}; record fewer steps or give fewer files",
                               grouped(static_cast<double>(most)), what)};
}

}  // namespace ringside
