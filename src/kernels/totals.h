// Float32 sums of any length. Terms are added in blocks, each in float32, and the blocks' results
// in float64. Where blocks end depends on the data alone, so every path gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

// So many additions lose at most 7.7e-6 of the terms' magnitudes, which leaves room within 1e-5
// for a weight, the total's rounding and a mean's division.
inline constexpr size_t kTermsPerBlock = 128;

// Means of rows up to this wide are likely to be coordinates, and are summed wholly in float64.
inline constexpr size_t kWidestExactMean = 4;

// Counts a pick, and says whether it is the last of its row's block.
inline bool Fills(uint8_t& counter) { return ++counter % kTermsPerBlock == 0; }

// Adds a finished block to its totals, and clears it for the next.
void MoveToTotals(float* block, double* totals, size_t width);

// Makes the last block the whole sum.
void AddTotals(float* block, const double* totals, size_t width);

// Counts each pick on its row's counter, and lists the positions at which a row's block is full.
// Returns how many there are.
size_t FindFullBlocks(const uint32_t* rows, size_t count, uint8_t* counters, uint32_t* positions);

// False only if no row has enough picks to fill a block. Rows share 2^`bits` cleared counters.
bool MayFillBlock(const uint32_t* rows, size_t count, uint8_t* counters, int bits);

}  // namespace strew
