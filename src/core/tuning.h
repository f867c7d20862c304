// Thresholds that were found by measuring. They choose among paths that give the same bits, so a
// change here can affect speed alone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew::tuning {

// Threads.

// Work that moves less gains less from other threads than waking them costs.
inline constexpr uint64_t kLeastBytesToSplit = uint64_t{512} << 10;
inline constexpr size_t kTasksPerThread = 8;
// Each of a product's tasks packs its right side anew.
inline constexpr size_t kMatmulTasksPerThread = 3;
// Roughly 100 microseconds: long enough to bridge the gap between the ops of one program.
inline constexpr int kPollsBeforeSleep = 300000;
// A smaller tensor is better left in the cache of the thread that goes on to use it.
inline constexpr size_t kLeastBytesToSplitFill = size_t{32} << 20;
// Threads that split a table by rows each take some of the source's rows. With shorter ones the
// prefetcher brings every thread the whole source, and two threads are slower than one.
inline constexpr size_t kLeastRowBytesToSplit = 1024;

// Caches.

// Rows of a larger table are likely to be out of the nearer caches.
inline constexpr size_t kFarTableBytes = size_t{4} << 20;
// A scatter's target has often just been filled, so more of it is still in cache.
inline constexpr size_t kFarTargetBytes = size_t{16} << 20;
// So much stays in the second-level cache until it is used.
inline constexpr size_t kFetchedBytes = size_t{128} << 10;
inline constexpr size_t kMostRowsToFetch = 256;
inline constexpr size_t kLeastSpanBytesToFetch = 512;
// Larger blocks start alike within a page. Otherwise the loads of one seem, to the processor, to
// depend on the stores just made to another.
inline constexpr uint64_t kLeastBytesToAlignToPage = uint64_t{256} << 10;
// From here the engine's copy wins, with vectors wider than wasm's.
inline constexpr size_t kLeastBytesForEngineCopy = 1024;

// Element-wise blocks.

// Elements in a staged block: a few such blocks fit the first-level cache together.
inline constexpr size_t kStagedBlock = 1024;
// Shorter rows are joined into blocks. One value for each row is spread out again for each block,
// which pays only for very short rows.
inline constexpr size_t kShortestRun = 256;
inline constexpr size_t kShortestRunBesideColumn = 48;

// Indices.

// Below this, looking again is as quick as remembering.
inline constexpr size_t kLeastIndicesToCache = 1024;
// Picks whose coordinates and rows stay in the first-level cache between the steps of resolving.
inline constexpr size_t kResolvedBlock = 512;
inline constexpr size_t kStreamedBlock = 4096;
inline constexpr size_t kLeastBlocksToStream = 4;
// Indices that serve as they stand are only read twice, which matters once they leave the cache.
inline constexpr size_t kLeastBorrowedBlocksToStream = 64;

// Scatters.

// With fewer picks or narrower rows, sorting by row costs more than it saves.
inline constexpr size_t kLeastPicksToGroup = 256;
inline constexpr size_t kLeastWidthToGroup = 16;
// The rows of this many picks stay in cache while the grouped kernel's tiles go over them.
inline constexpr size_t kPicksPerGroupTile = 48;
// Past this many rows for each pick, something kept for every row outweighs the picks.
inline constexpr size_t kSparseRowsPerPick = 4;
inline constexpr size_t kRowsPerPickToRadixSort = 8;

// Products.

inline constexpr size_t kMatmulDepthBlock = 512;
inline constexpr size_t kMatmulPanelsPerBlock = 8;

}  // namespace strew::tuning
