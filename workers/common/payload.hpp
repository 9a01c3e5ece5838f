#pragma once

// Test data for validating collectives, on the host and in kernels. Each element is a function of a seed, a rank and an
// index, so a rank can compute what it should have received without communicating. The inputs of a reduction are small
// integers, chosen so that every partial result is exact in the datatype, in any order.

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "core/datatype.hpp"

#ifdef __CUDACC__
#define RINGSIDE_ANYWHERE __host__ __device__ inline
#else
#define RINGSIDE_ANYWHERE inline
#endif

namespace ringside {

struct NumberFormat {
  int bytes = 4;
  int mantissa_bits = 0;  ///< 0 for an integer
  /// Every integer up to this is exact in the format.
  std::uint32_t exact_limit = 0;
};

[[nodiscard]] NumberFormat format_of(Datatype type);

/// What each rank multiplies its input by under `mulsum`.
inline constexpr std::uint32_t mulsum_scalar = 2;

/// Consecutive elements of one rank's input, or of the reduction of all ranks' inputs.
struct PayloadRange {
  NumberFormat format;
  bool reducing = false;  ///< otherwise any bit pattern will do
  Reduction reduction = Reduction::sum;
  int ranks = 1;
  std::uint64_t seed = 0;
  int rank = 0;  ///< or `all_ranks`
  std::int64_t first = 0;
  std::int64_t count = 0;

  static constexpr int all_ranks = -1;
};

namespace payload {

/// The finaliser of Steele, Lea and Flood's SplitMix64.
RINGSIDE_ANYWHERE std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

RINGSIDE_ANYWHERE std::uint64_t noise(const PayloadRange& range, std::int64_t offset, int rank) {
  return mixed(mixed(range.seed << 32U | static_cast<std::uint32_t>(rank)) + (range.first + offset));
}

RINGSIDE_ANYWHERE std::uint32_t lesser(std::uint32_t a, std::uint32_t b) { return a < b ? a : b; }

/// Maps 32 random bits to a number below `end`.
RINGSIDE_ANYWHERE std::uint32_t below(std::uint64_t bits, std::uint32_t end) {
  return static_cast<std::uint32_t>((bits & 0xffffffffU) * end >> 32U);
}

RINGSIDE_ANYWHERE int exponent_bias(NumberFormat format) {
  return (1 << (8 * format.bytes - 2 - format.mantissa_bits)) - 1;
}

/// The bits of a whole number up to the format's exact limit.
RINGSIDE_ANYWHERE std::uint64_t encoded(NumberFormat format, std::uint32_t number) {
  if (format.mantissa_bits == 0 || number == 0) return number;
  int exponent = 0;
  for (int step = 16; step > 0; step /= 2) exponent += number >> (exponent + step) != 0 ? step : 0;
  const std::uint64_t fraction = number - (1U << exponent);
  const int shift = format.mantissa_bits - exponent;
  return static_cast<std::uint64_t>(exponent + exponent_bias(format)) << format.mantissa_bits |
         (shift >= 0 ? fraction << shift : fraction >> -shift);
}

/// Of a floating-point format. A negative number, an infinity or a NaN gives something far too large.
RINGSIDE_ANYWHERE double decoded(NumberFormat format, std::uint64_t bits) {
  const std::uint64_t one = std::uint64_t{1} << format.mantissa_bits;
  const int field = static_cast<int>(bits >> format.mantissa_bits);
  return ldexp(static_cast<double>((bits & (one - 1)) + (field > 0 ? one : 0)),
               (field > 0 ? field : 1) - exponent_bias(format) - format.mantissa_bits);
}

/// Defines all ranks' inputs for one element of a reduction. A rank's input depends on its distance after `leader`.
struct ReductionInputs {
  std::uint32_t base = 0;
  std::uint32_t leader = 0;
  std::uint32_t addends = 0;  ///< how many ranks add something other than 0 to a sum
};

RINGSIDE_ANYWHERE bool is_rounded(const PayloadRange& range) {
  return range.reducing && range.reduction == Reduction::avg && range.format.mantissa_bits > 0;
}

RINGSIDE_ANYWHERE ReductionInputs draw(const PayloadRange& range, std::int64_t offset) {
  // A judgement: large enough that two elements rarely agree, and small enough that many ranks can add it exactly.
  constexpr std::uint32_t largest_base = 61;
  const std::uint64_t bits = noise(range, offset, PayloadRange::all_ranks);
  const std::uint32_t limit = range.format.exact_limit / (range.reduction == Reduction::mulsum ? mulsum_scalar : 1);
  const std::uint32_t base = 1 + below(bits, lesser(limit - 1, largest_base));
  // A floating-point average is rounded, and over more than two addends the errors would exceed the tolerance.
  const std::uint32_t addends = lesser(limit / (base + 1), is_rounded(range) ? 2 : limit);
  return {base, below(bits >> 32U, range.ranks), lesser(addends, range.ranks)};
}

RINGSIDE_ANYWHERE std::uint32_t contribution(const PayloadRange& range, ReductionInputs element) {
  const auto rank = static_cast<std::uint32_t>(range.rank);
  const std::uint32_t turn = rank - element.leader + (rank < element.leader ? range.ranks : 0);
  if (range.reduction == Reduction::max) return turn == 0 ? element.base + 1 : turn % (element.base + 1);
  if (range.reduction == Reduction::min) return turn == 0 ? element.base : element.base + 1;
  if (range.reduction != Reduction::prod) return turn < element.addends ? element.base + turn % 2 : 0;
  if (turn == 0) return (element.base + 1) / 2;
  return turn == 1 ? 2 : 1;
}

RINGSIDE_ANYWHERE std::uint32_t sum_of(ReductionInputs element) {
  return element.addends * element.base + element.addends / 2;
}

RINGSIDE_ANYWHERE std::uint32_t reduced(const PayloadRange& range, ReductionInputs element) {
  switch (range.reduction) {
    case Reduction::max: return element.base + 1;
    case Reduction::min: return element.base;
    case Reduction::prod: return (element.base + 1) / 2 * lesser(range.ranks, 2);
    case Reduction::avg: return sum_of(element) / range.ranks;
    case Reduction::mulsum: return sum_of(element) * mulsum_scalar;
    default: return sum_of(element);
  }
}

RINGSIDE_ANYWHERE std::uint64_t element(const PayloadRange& range, std::int64_t offset) {
  if (!range.reducing) return noise(range, offset, range.rank) >> (64 - 8 * range.format.bytes);
  const ReductionInputs drawn = draw(range, offset);
  return encoded(range.format,
                 range.rank == PayloadRange::all_ranks ? reduced(range, drawn) : contribution(range, drawn));
}

RINGSIDE_ANYWHERE std::uint64_t load(const void* buffer, int bytes, std::int64_t offset) {
  if (bytes == 4) return static_cast<const std::uint32_t*>(buffer)[offset];
  if (bytes == 8) return static_cast<const std::uint64_t*>(buffer)[offset];
  return bytes == 2 ? static_cast<const std::uint16_t*>(buffer)[offset]
                    : static_cast<const std::uint8_t*>(buffer)[offset];
}

}  // namespace payload

RINGSIDE_ANYWHERE void fill_element(void* buffer, const PayloadRange& range, std::int64_t offset) {
  const std::uint64_t bits = payload::element(range, offset);
  switch (range.format.bytes) {
    case 1: static_cast<std::uint8_t*>(buffer)[offset] = static_cast<std::uint8_t>(bits); break;
    case 2: static_cast<std::uint16_t*>(buffer)[offset] = static_cast<std::uint16_t>(bits); break;
    case 4: static_cast<std::uint32_t*>(buffer)[offset] = static_cast<std::uint32_t>(bits); break;
    default: static_cast<std::uint64_t*>(buffer)[offset] = bits;
  }
}

/// Bit patterns must be equal, but a floating-point average may be off by two units in the last place.
RINGSIDE_ANYWHERE bool is_wrong(const void* buffer, const PayloadRange& range, std::int64_t offset) {
  const NumberFormat format = range.format;
  const std::uint64_t bits = payload::load(buffer, format.bytes, offset);
  if (!payload::is_rounded(range)) return bits != payload::element(range, offset);
  const double sum = payload::sum_of(payload::draw(range, offset));
  const double mean = sum / range.ranks;
  // In a narrow format, 1 / ranks can be subnormal.
  const double tolerance = ldexp(mean, 1 - format.mantissa_bits) + sum * payload::decoded(format, 1);
  return fabs(payload::decoded(format, bits) - mean) > tolerance;
}

}  // namespace ringside
