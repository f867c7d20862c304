// Thresholds that were found by measuring. They choose among paths that give the same bits, so a
// change here can affect speed alone. A limit that decides the order of a sum, such as the length
// of a region's block, belongs beside the code that uses it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew::tuning {

// Threads.

// A job with less memory traffic than this stays on one thread; waking others would cost more.
inline constexpr uint64_t kLeastBytesToSplit = uint64_t{512} << 10;
// Several tasks for each thread even out the load when one thread is slower than the others.
inline constexpr size_t kTasksPerThread = 8;
// A matmul uses fewer tasks, since each task packs the right-hand matrix again.
inline constexpr size_t kMatmulTasksPerThread = 3;
// An idle worker polls for about 100 microseconds, so it stays awake between a program's ops.
inline constexpr int kPollsBeforeSleep = 300000;
// A smaller tensor is filled by the calling thread alone, so that it is in that thread's cache for
// the op that follows.
inline constexpr size_t kLeastBytesToSplitFill = size_t{32} << 20;
// When threads share a scatter by target row, each reads only some of the source's rows. With rows
// shorter than this, the hardware prefetcher loads the whole source for every thread anyway, and
// two threads are slower than one.
inline constexpr size_t kLeastRowBytesToSplit = 1024;

// Allocation.

// `delete` keeps small blocks, up to this size, in free lists for the next call. Each size has a
// list of at most kMostKeptRecords.
inline constexpr size_t kLargestKeptRecord = 2048;
inline constexpr size_t kMostKeptRecords = 16;
// The free lists are emptied before an allocation this large, so that they do not fragment the
// heap.
inline constexpr size_t kLeastBytesToDropRecords = size_t{256} << 10;

// Caches.

// A larger table is unlikely to be in the processor's fast caches, so its rows are prefetched.
inline constexpr size_t kFarTableBytes = size_t{4} << 20;
// The same limit for a scatter's target. It is higher, since the target has often just been
// written.
inline constexpr size_t kFarTargetBytes = size_t{16} << 20;
// How much to prefetch at once. This much stays in the second-level cache until it is used.
inline constexpr size_t kFetchedBytes = size_t{128} << 10;
inline constexpr size_t kMostRowsToFetch = 256;
inline constexpr size_t kLeastSpanBytesToFetch = 512;
// Large buffers are aligned to a page, to avoid 4K aliasing. If an output began just after an input
// within its page, the processor would make each load wait for the unrelated store before it.
inline constexpr uint64_t kLeastBytesToAlignToPage = uint64_t{256} << 10;
// From this size on, wasm's memory.copy beats our own loop, since the engine uses wider vectors.
inline constexpr size_t kLeastBytesForEngineCopy = 1024;

// Element-wise blocks.

// Operands that need converting or broadcasting are copied to a temporary block of this many
// elements. A few such blocks fit in the first-level cache together.
inline constexpr size_t kStagedBlock = 1024;
// Shorter rows are joined into one block, since a kernel call for each would cost too much.
inline constexpr size_t kShortestRun = 256;
// A column that is broadcast along rows at least this wide is read once a row, and then repeated.
// For narrower rows it is quicker to read it again for each element.
inline constexpr size_t kLeastWidthToSpread = 6;

// Indices.

// Fewer indices get no index cache, since checking them again is as quick as looking them up.
inline constexpr size_t kLeastIndicesToCache = 1024;
// Indices become row numbers in several passes. This many at a time stay in the first-level cache.
inline constexpr size_t kResolvedBlock = 512;
// A long list of indices is streamed: each block of this many is checked and then used at once.
inline constexpr size_t kStreamedBlock = 4096;
inline constexpr size_t kLeastBlocksToStream = 4;
// Indices that already are row numbers need no conversion. Streaming only saves reading them a
// second time, so it pays only for a list that is too long for the cache.
inline constexpr size_t kLeastBorrowedBlocksToStream = 64;

// Scatters.

// With fewer picks or narrower rows, sorting by row costs more than it saves.
inline constexpr size_t kLeastPicksToGroup = 256;
inline constexpr size_t kLeastWidthToGroup = 16;
// The grouped kernel makes one pass for each tile of columns. The source rows of this many picks
// stay in cache between those passes.
inline constexpr size_t kPicksPerGroupTile = 48;
// With more table rows for each pick than these, work on every row of the table would dominate. A
// scatter then keeps totals only for the rows that it reaches, and groups picks with a radix sort
// instead of a counting sort.
inline constexpr size_t kSparseRowsPerPick = 4;
inline constexpr size_t kRowsPerPickToRadixSort = 8;
// Rows of a dtype that a kernel cannot read are converted this many elements at a time.
inline constexpr size_t kLoadedElements = 4096;
// How many pairs of rows one call of the dot-product kernel gets.
inline constexpr size_t kDotsPerBlock = 512;

// Fused regions.

// The dot-product kernel reads four rows at once. Short neighbouring rows look like one stream to
// the hardware prefetcher. From this length on, it does better with four rows that lie far apart.
inline constexpr size_t kLeastLengthToDotApart = 32;
// A region runs in waves of blocks, and the threads synchronise after each wave. This is how much
// one thread writes in a wave.
inline constexpr size_t kWaveBytesPerThread = size_t{2} << 20;
// The length of a wave when there is only one thread.
inline constexpr size_t kBlocksPerLoneWave = 2;

// Generated code.

// A region is compiled once its blocks have written this much in all, which takes the interpreter
// about as long as compiling does.
inline constexpr uint64_t kLeastBytesToGenerate = uint64_t{8} << 20;
// Wider rows do not fit the registers, and the interpreter's kernels take them well enough.
inline constexpr size_t kWidestGeneratedRow = 16;
// Indices that are computed for a table this large get a loop of their own.
inline constexpr size_t kLeastElementsToResolveEarly = size_t{128} << 10;
// A call of generated code takes up to this many rows. Not more, since V8 replaces a function with
// optimised code only between calls.
inline constexpr size_t kRowsPerSpan = size_t{64} << 10;
// If indices have a loop of their own, a call takes only as many as stay in cache.
inline constexpr size_t kIndicesPerSpan = size_t{16} << 10;
// An engine's time to optimise a function grows faster than its length.
inline constexpr size_t kMostColumnsInLoop = 256;

// Sorting.

// Up to this many items, comparing every pair in vectors beats a radix sort. For the very shortest
// lists, insertion sort beats both.
inline constexpr size_t kMostItemsToRank = 160;
inline constexpr size_t kMostItemsToInsert = 4;
// With a radix digit this wide, the counts and one cache line of each bucket still fit in cache.
inline constexpr int kMostDigitBits = 11;
// More items than this, with the sort's second buffer, do not fit in the second-level cache. They
// are first split into buckets by their highest kFirstDigitBits bits.
inline constexpr size_t kMostItemsInCache = size_t{48} << 10;
inline constexpr int kFirstDigitBits = 10;
// At most this many threads share that first split, since each has its counts on the stack.
inline constexpr size_t kMostPartsToDeal = 8;
// `topk` simply sorts a row of up to this length.
inline constexpr size_t kLongestRowToSortWhole = 48;
// For the best k of n, `topk` ranks blocks by their best value, and then searches the best k
// blocks. A block length of this many times sqrt(n / k) makes those two costs equal.
inline constexpr double kBlockPerRootOfShare = 3;
// For ParallelFor: the cache misses of one binary search take as long as copying this many bytes.
inline constexpr size_t kBytesPerSearch = 128;
// This many binary searches advance together, so that their cache misses overlap.
inline constexpr size_t kSearchesInStep = 256;

// Searches for nearest rows.

// Listed rows are copied before they are scored. Where this share of the rows pass a filter, it is
// quicker to score them all where they lie.
inline constexpr size_t kLeastPercentToScanWhole = 70;
// A query leaves the others' sweep of the table if its own filter passes fewer than one in this
// many of their rows.
inline constexpr size_t kSharedRowsPerOwnRow = 3;
// Quantised rows that pass their bound are decoded this many at a time; a multiple of 4.
inline constexpr size_t kRowsToDecodeAtOnce = 8;
// When threads share out the queries, each task reads the table again. That is cheap beside the
// scores of this many queries.
inline constexpr size_t kLeastQueriesPerSweep = 16;
inline constexpr size_t kSearchTasksPerThread = 4;
// The room that a tile of queries gets at first, in a search by radius.
inline constexpr size_t kHitsPerTile = size_t{128} << 10;
// Up to this many hits are sorted by comparing every pair in vectors.
inline constexpr size_t kMostHitsToRank = 96;
// For ParallelFor: writing out a hit takes as long as copying this many bytes.
inline constexpr size_t kBytesPerHit = 64;

// The k-d tree.

// Building a tree takes about as long as scanning the table for this many queries.
inline constexpr size_t kLeastQueriesForTree = 32;
inline constexpr size_t kLeastRowsForTree = 128;
// For ParallelFor: cutting a cell costs as much for each point as copying this many bytes, and a
// search as much as this for each query.
inline constexpr size_t kBytesPerCutPoint = 64;
inline constexpr size_t kBytesPerTreeQuery = 4096;
// A cell of this many points stays in the second-level cache while it is cut further.
inline constexpr size_t kPointsInCache = 8192;
// A cell's first cuts suppose that its points are evenly spread. Later ones are at random points.
inline constexpr int kCutsToInterpolate = 3;
// A guessed ball should hold k points, and this many standard deviations more.
inline constexpr double kSpareDeviations = 2;
// A ball is given up if it touches this many more leaves than k, or is too small this many times.
inline constexpr size_t kLeavesPerBall = 40;
inline constexpr int kBallsToTry = 4;
// A descent gives way to a scan once it has visited one leaf for every so many rows of the table.
// It has then taken about half as long as the scan will.
inline constexpr size_t kScannedRowsPerLeaf = 192;

// Distinct rows.

// `unique` uses a table with a slot for every possible row, instead of a hash table, if that needs
// at most this many slots for each input row.
inline constexpr size_t kMostPossibleRowsPerRow = 1;
// The hash table holds at most one in this many of the input's rows, and at most kMostRowsToHash.
// If more rows are distinct, sorting all of them is quicker.
inline constexpr size_t kLeastRowsPerHashedRow = 4;
inline constexpr size_t kMostRowsToHash = size_t{128} << 10;
inline constexpr size_t kSlotsPerHashedRow = 4;

// Histograms.

inline constexpr size_t kPointsPerBlock = 512;
// If a mask keeps no more than one in so many points, those are gathered before they are placed.
inline constexpr size_t kLeastPointsPerKeptToGather = 2;
// A point's cell is first estimated in float32, and found exactly only if it is near an edge. The
// estimate is skipped if it has fewer fraction bits than this, or leaves too many points in doubt.
inline constexpr int kLeastFractionBits = 8;
inline constexpr size_t kLeastPointsPerDoubt = 16;
// A thread gets its own grid only if it has this many points for each cell, since the grid must be
// cleared and then added to the others.
inline constexpr size_t kLeastPointsPerThreadCell = 2;
inline constexpr size_t kPointsPerSharedBatch = size_t{128} << 10;

// Products.

inline constexpr size_t kMatmulPanelsPerBlock = 8;
// This much of the left matrix stays in the first-level cache while it meets each panel of the
// right.
inline constexpr size_t kMatmulElementsPerBlock = 4096;
inline constexpr size_t kMostMatmulRowsPerBlock = 128;
// If the right matrix's rows are closer together than this, packing them would gain nothing.
inline constexpr size_t kLeastRowBytesToPack = 128;
// Threads split a product with a long inner axis along that axis. This limits the memory for their
// partial results.
inline constexpr size_t kMostPartialElements = size_t{256} << 10;
// A vector times a matrix is computed for this many columns at a time.
inline constexpr size_t kVectorTotalsPerBlock = 2048;

}  // namespace strew::tuning
