// Counter-based random numbers: each value is a function of the seed and its position, so any
// thread can compute any part. Only 32-bit arithmetic is used, which lets WebGPU use the same
// generator.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

// Each kind of random op has its own stream, so that they get unrelated values from one seed.
enum class Stream : uint32_t { kUniform, kNormal, kInteger, kDropout };

inline constexpr size_t kRandomBlock = 512;

// Words 2i and 2i + 1 of a stream come from Threefry-2x32 with 20 rounds. The counter is (i,
// stream), and the key is the seed's low and high halves. Uniform values and dropout use one word
// for each element, and normal values and integers use two.
struct RandomJob {
  Stream stream;
  uint64_t seed;
  // Random integers are less than this. Dropout drops an element whose random word is less than
  // this.
  uint32_t limit = 0;
  // For integers: a limit for each element, in place of `limit`. They may lie in the output.
  const uint32_t* limits = nullptr;
  // For dropout: the float32 or float64 input, and the factor that kept elements are multiplied by.
  const uint8_t* source = nullptr;
  bool is_double = false;
  double factor = 1;
};

// Fills `count` elements of `out`, at most kRandomBlock, from position `first`, which is a multiple
// of kRandomBlock.
void DrawBlock(const RandomJob& job, uint8_t* out, size_t first, size_t count);

}  // namespace strew
