#pragma once

// A rank's buffers in host or GPU memory: allocating, filling and validating them.

#include <memory>
#include <string>
#include <vector>

#include "measure/variables.hpp"
#include "workers/common/payload.hpp"
#include "workers/common/probe.hpp"

namespace ringside {

/// What a rank runs on.
struct Hardware {
  int index = 0;
  std::string bus;  ///< empty for a CPU
  std::string name;
  int compute_capability = 0;  ///< its major number
};

/// The memory of one rank. Every operation is synchronous.
class Memory {
 public:
  virtual ~Memory() = default;

  [[nodiscard]] virtual Hardware hardware() const = 0;
  [[nodiscard]] virtual Variables stack() const = 0;
  /// The size that each of two buffers may have, leaving room for the library.
  [[nodiscard]] virtual Bytes largest_buffer() const = 0;
  /// By all processes. 0 if that is not known.
  [[nodiscard]] virtual Bytes in_use() const { return {}; }
  /// Lasts as long as this object.
  [[nodiscard]] virtual std::byte* allocate(std::int64_t bytes) = 0;

  virtual void set(std::byte* buffer, int value, std::int64_t bytes) = 0;
  virtual void copy(std::byte* to, const std::byte* from, std::int64_t bytes) = 0;
  virtual void fill(std::byte* buffer, const PayloadRange& range) = 0;
  [[nodiscard]] virtual std::int64_t count_wrong(const std::byte* buffer, const PayloadRange& range) = 0;

  /// The overheads of the device that holds it.
  [[nodiscard]] virtual std::vector<Probe> probes() = 0;
};

/// `sharers` is the number of processes on the host.
[[nodiscard]] std::unique_ptr<Memory> open_host_memory(int sharers);

}  // namespace ringside
