#pragma once

// What one file holds of one rank, before it is joined with the other files; and the readers that give it.

#include <functional>
#include <memory>

#include "measure/logs/input.hpp"
#include "trace/traced_job.hpp"

namespace ringside {

inline constexpr int most_traced_ranks = 262'144;
inline constexpr std::size_t most_traced_calls = 20'000'000;
inline constexpr std::size_t most_groups_of_rank = 10'000;

/// Shared, since every rank of a large job lists the same long ones.
using RankList = std::shared_ptr<const std::vector<int>>;

/// A process group or a communicator, as one rank knows it.
struct RecordedGroup {
  std::string name;  ///< the same on all its ranks; empty in older traces, which only show a stream for each
  int size = 0;
  RankList ranks;               ///< null if they are not listed
  std::optional<int> own_rank;  ///< within it
  std::int64_t stream = 0;
};

struct Recording {
  TraceFormat format = TraceFormat::kineto;
  std::string file;    ///< its name, for errors alone
  std::string damage;  ///< the file's
  std::optional<int> rank;
  int world_size = 0;
  std::pair<std::int64_t, int> process;  ///< in NCCL's logs: its id, and its GPU if they say
  TracedRank traced;
  std::vector<RecordedGroup> groups;
  bool peers_count_in_group = false;  ///< and not in the job
  Seconds began;                      ///< on the wall clock
  std::string gpu;
  std::string nccl;
};

struct FileRecordings {
  std::vector<Recording> recordings;
  std::string why_none;
  std::string damage;  ///< completes "FILE ..."
};

/// Is told the length of each piece that is read.
using OnRead = std::function<void(std::size_t)>;

[[nodiscard]] FileRecordings read_kineto(Input& input, const OnRead& on_read);
/// The Inspector's JSON lines, or else the COLL lines of a log.
[[nodiscard]] FileRecordings read_nccl_records(Input& input, const OnRead& on_read);
[[nodiscard]] bool is_inspector_log(std::string_view head);

/// Sets the collective from a name of PyTorch or NCCL, such as "_reduce_scatter_base" or "AllGather".
void name_call(std::string_view name, TracedCall& call);
/// Throws an InputError if `count` is past the limit.
void limit_count(std::size_t count, std::size_t most, std::string_view what, const std::string& file);

}  // namespace ringside
