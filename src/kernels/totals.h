// Accurate float32 sums of any length. Terms are added in float32, in blocks of kTermsPerBlock, and
// the blocks' sums are added in float64. Each output row counts only its own terms towards a block,
// so every scatter path and thread count gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

// The error of this many float32 additions is at most 7.7e-6 of the sum of the terms' magnitudes.
// The promised bound is 1e-5, which leaves room for a weight, the final rounding and a mean's
// division.
inline constexpr size_t kTermsPerBlock = 128;

// Rows up to this wide are likely to be coordinates, so their means are summed entirely in float64.
inline constexpr size_t kWidestExactMean = 4;

// Counts one more term for a row, and returns whether that completes a block.
inline bool CompletesBlock(uint8_t& counter) { return ++counter % kTermsPerBlock == 0; }

// Adds a finished block's float32 sums to the float64 totals, and zeroes them for the next block.
void MoveToTotals(float* block, double* totals, size_t width);

// Adds the totals of the earlier blocks to the last block, which then holds the result.
void AddTotals(float* block, const double* totals, size_t width);

// Counts each pick in its row's counter. Lists the positions of the picks that complete a block,
// and returns how many there are.
size_t FindFullBlocks(const uint32_t* rows, size_t count, uint8_t* counters, uint32_t* positions);

// A quick test that returns false only if no row has enough picks to complete a block. Rows are
// hashed into 2^`bits` counters, which must start at 0, so it may give a false positive.
bool MayFillBlock(const uint32_t* rows, size_t count, uint8_t* counters, int bits);

}  // namespace strew
