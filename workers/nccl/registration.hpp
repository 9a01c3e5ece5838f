#pragma once

// Registers buffers with NCCL, as nccl-tests' -R does, so that it can use them without copies.

#include <nccl.h>

#include <deque>

#include "measure/benchmark.hpp"

namespace ringside {

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 0)
using NcclWindow = ncclWindow_t;
#else
using NcclWindow = void*;
#endif

/// Whether the NCCL that is loaded has symmetric windows, which came with 2.27.
[[nodiscard]] bool has_symmetric_windows();

/// The buffers of one communicator, which must outlive this. So must the buffers.
class RegisteredBuffers {
 public:
  RegisteredBuffers(ncclComm_t communicator, Registration kind) : communicator_{communicator}, kind_{kind} {}
  RegisteredBuffers(const RegisteredBuffers&) = delete;
  RegisteredBuffers& operator=(const RegisteredBuffers&) = delete;
  ~RegisteredBuffers();

  /// For a window every rank calls this, and a thread does so for all of its ranks in one group.
  void add(void* buffer, std::size_t bytes);

 private:
  ncclComm_t communicator_;
  Registration kind_;
  // These stay in place, since NCCL fills one in only when the group ends.
  std::deque<void*> handles_;
  std::deque<NcclWindow> windows_;
};

}  // namespace ringside
