#pragma once

// Adds up the matched calls: where each rank's step goes, and what each kind of call takes.

#include <map>

#include "trace/matching.hpp"

namespace ringside {

/// A time in communication kernels, and the part of it that no compute hides.
struct CommunicationTime {
  Seconds total;
  Seconds exposed;

  void add(const CommunicationTime& more, double weight) {
    total += more.total * weight;
    exposed += more.exposed * weight;
  }
};

/// One step of a rank, or of the mean rank.
struct StepAccount {
  Seconds step;  ///< 0 where the traces have no clock
  Seconds compute;
  CommunicationTime transfer;
  CommunicationTime waiting;
  CommunicationTime unsplit;  ///< one or the other: some ranks of the call have no trace of it
  CommunicationTime other_libraries;

  [[nodiscard]] Seconds exposed() const {
    return transfer.exposed + waiting.exposed + unsplit.exposed + other_libraries.exposed;
  }
  [[nodiscard]] Seconds communication() const {
    return transfer.total + waiting.total + unsplit.total + other_libraries.total;
  }
  /// In which no kernel runs.
  [[nodiscard]] Seconds idle() const { return std::max(Seconds{}, step - compute - exposed()); }
};

/// The calls of one collective and size on one group, within the recorded steps.
struct CallKind {
  int group = 0;
  std::optional<Collective> collective;
  CallLibrary library = CallLibrary::nccl;
  Bytes size;
  SizeKnown size_known = SizeKnown::no;
  int samples = 0;
  bool is_complete = false;  ///< otherwise its times are upper bounds
  Seconds transfer;          ///< the median of the complete calls; without any, the shortest call of that size
  Seconds mean_transfer;
  double beside_compute = 0;  ///< as a share of the transfer
  double beside_traffic = 0;
  // For a rank of the group, in a step.
  double per_step = 0;
  Seconds exposed_transfer;
  Seconds in_kernels;
};

struct Accounts {
  std::vector<StepAccount> ranks;
  StepAccount mean;
  std::map<int, Seconds> waited_for;  ///< the mean rank's waiting in a step, by the rank that came last
  CommunicationTime start_up;         ///< the part of it that is only the start of the profilers or the job
  std::vector<CallKind> kinds;
  std::vector<int> kind_of_call;  ///< by matched call; none outside of the steps

  /// What the times of a step are set against: the step without that start, or a guess at it.
  [[nodiscard]] Seconds scale() const;
};

[[nodiscard]] Accounts account_for(const TracedJob& job, const Matching& matching);

}  // namespace ringside
