#pragma once

// A parallel for-loop over threads.

#include <cstddef>
#include <functional>

namespace ringside {

/// The cores that this process may run on.
[[nodiscard]] int usable_cores();

/// Calls `task` once for each index below `count`, on up to `threads` threads. If tasks throw, the exception of the
/// lowest index is thrown again, so that not even an error depends on the number of threads.
void run_in_parallel(std::size_t count, int threads, const std::function<void(std::size_t)>& task);

}  // namespace ringside
