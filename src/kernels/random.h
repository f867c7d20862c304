// Random values as a function of a seed and a position, in 32-bit arithmetic alone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

// Each use has a stream of its own, so that one seed gives them unrelated values.
enum class Stream : uint32_t { kUniform, kNormal, kInteger, kDropout };

inline constexpr size_t kRandomBlock = 512;

// Words 2i and 2i + 1 of a stream are Threefry-2x32, with 20 rounds, of the counter (i, stream)
// under the key (low half of the seed, high half). Uniform values and dropout take one word each,
// and the others two.
struct RandomJob {
  Stream stream;
  uint64_t seed;
  // Integers lie below this. Dropout keeps an element whose word does not.
  uint32_t limit = 0;
  // For dropout: the float32 or float64 elements, and the factor on those that it keeps.
  const uint8_t* source = nullptr;
  bool is_double = false;
  double factor = 1;
};

// Fills the elements of `out` from `first`, a multiple of kRandomBlock, for up to one such block.
void DrawBlock(const RandomJob& job, uint8_t* out, size_t first, size_t count);

}  // namespace strew
