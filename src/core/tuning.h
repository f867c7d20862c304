// Thresholds that were found by measuring. They choose among paths that give the same bits, so a
// change here can affect speed alone. A limit that decides the order of a sum, such as the length
// of a region's block, belongs beside the code that uses it.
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

// Allocation.

// Freed records up to this size are kept for the next call, a few of each size.
inline constexpr size_t kLargestKeptRecord = 2048;
inline constexpr size_t kMostKeptRecords = 16;
// They are given back before a block this large is sought, so that they split no free space.
inline constexpr size_t kLeastBytesToDropRecords = size_t{256} << 10;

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
// Shorter rows are joined into blocks.
inline constexpr size_t kShortestRun = 256;
// Along shorter rows, a column's value is picked again for each element.
inline constexpr size_t kLeastWidthToSpread = 6;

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
// Elements of rows that are converted at a time on their way to a kernel.
inline constexpr size_t kLoadedElements = 4096;
// Pairs of rows that go to the dot kernel at a time.
inline constexpr size_t kDotsPerBlock = 512;

// Fused regions.

// Four shorter rows that are dotted together make one stream, and longer ones are kept apart.
inline constexpr size_t kLeastLengthToDotApart = 32;
// What a thread writes in one wave, after which the threads meet.
inline constexpr size_t kWaveBytesPerThread = size_t{2} << 20;
inline constexpr size_t kBlocksPerLoneWave = 2;

// Generated code.

// A region is compiled once its blocks have written this much in all, which takes the interpreter
// about as long as compiling does.
inline constexpr uint64_t kLeastBytesToGenerate = uint64_t{8} << 20;
// Wider rows do not fit the registers, and the interpreter's kernels take them well enough.
inline constexpr size_t kWidestGeneratedRow = 16;
// An engine's time to optimise a function grows faster than its length.
inline constexpr size_t kMostColumnsInLoop = 256;

// Sorting.

// Comparing every pair beats a radix sort's counting up to here, and insertion beats both for a
// few.
inline constexpr size_t kMostItemsToRank = 160;
inline constexpr size_t kMostItemsToInsert = 4;
// The counts of a digit, and a cache line of each of its buckets, stay in the nearer caches.
inline constexpr int kMostDigitBits = 11;
// More items, with their spare copy, outgrow the second-level cache, and are first split by a
// digit.
inline constexpr size_t kMostItemsInCache = size_t{48} << 10;
inline constexpr int kFirstDigitBits = 10;
// Each part has its counts on the stack.
inline constexpr size_t kMostPartsToDeal = 8;
inline constexpr size_t kLongestRowToSortWhole = 48;
// For the best k of n, blocks this many times the root of n / k cost as much to order as to search.
inline constexpr double kBlockPerRootOfShare = 3;
// A binary search waits for memory as long as it would take to move this much.
inline constexpr size_t kBytesPerSearch = 128;
inline constexpr size_t kSearchesInStep = 256;

// Distinct rows.

// Up to here a table of every possible row beats a hash table.
inline constexpr size_t kMostPossibleRowsPerRow = 1;
// With more distinct rows than these allow, sorting them all is quicker than hashing.
inline constexpr size_t kLeastRowsPerHashedRow = 4;
inline constexpr size_t kMostRowsToHash = size_t{128} << 10;
inline constexpr size_t kSlotsPerHashedRow = 4;

// Histograms.

inline constexpr size_t kPointsPerBlock = 512;
// With a coarser estimate, or more doubts, finding every cell exactly is quicker.
inline constexpr int kLeastFractionBits = 8;
inline constexpr size_t kLeastPointsPerDoubt = 16;
// A thread's own grid has to be cleared, and added to the others.
inline constexpr size_t kLeastPointsPerThreadCell = 2;
inline constexpr size_t kPointsPerSharedBatch = size_t{128} << 10;

// Products.

inline constexpr size_t kMatmulPanelsPerBlock = 8;
// So much of the left side stays in the first-level cache while the panels go over it.
inline constexpr size_t kMatmulElementsPerBlock = 4096;
inline constexpr size_t kMostMatmulRowsPerBlock = 128;
// Rows of the right side that lie closer are as good as packed.
inline constexpr size_t kLeastRowBytesToPack = 128;
// The partial results of a deep product that threads may work on at one time.
inline constexpr size_t kMostPartialElements = size_t{256} << 10;
// The totals of a vector times a matrix that are kept at a time.
inline constexpr size_t kVectorTotalsPerBlock = 2048;

}  // namespace strew::tuning
