// Each path of a scatter is chosen for the jobs that it is meant for.
#include "indexing/scatter_path.h"

#include <gtest/gtest.h>

namespace strew::test {
namespace {

using enum DType;
using enum ScatterPath;

// A job and its target, without storage. By default it is a dense float32 sum of wide rows.
struct Scatter {
  size_t batches = 1;
  size_t rows = 1000;
  size_t picks = 5000;
  size_t width = 32;
  DType source = kFloat32;
  DType target = kFloat32;
  Reduce reduce = Reduce::kSum;
  Start start = Start::kFill;
  bool gathers = false;
  size_t heads = 0;  // Weights for each pick.
  bool groups_cheaply = false;
  PickInfo info = {};
};

ScatterPath PathOf(const Scatter& scatter) {
  const auto vector = [](size_t size, DType dtype) {
    return Tensor({static_cast<int64_t>(size)}, dtype);
  };
  Addressing addressing;
  addressing.batches = scatter.batches;
  addressing.rows = scatter.rows;
  addressing.picks = scatter.picks;
  addressing.width = scatter.width;
  Rows rows;
  rows.count = scatter.batches * scatter.picks;
  rows.groups_cheaply = scatter.groups_cheaply;
  const Tensor weights = vector(scatter.picks * scatter.heads, scatter.target);
  return ChooseScatterPath({.source = vector(rows.count * scatter.width, scatter.source),
                            .addressing = addressing,
                            .to = scatter.info.source == PickSource::kResolved ? &rows : nullptr,
                            .from = scatter.gathers ? &rows : nullptr,
                            .weights = scatter.heads > 0 ? &weights : nullptr,
                            .reduce = scatter.reduce,
                            .start = scatter.start},
                           vector(scatter.batches * scatter.rows * scatter.width, scatter.target),
                           scatter.info);
}

constexpr size_t kManyRows = 1000000;
constexpr PickInfo kShortRows{.row_lengths = RowLengths::kAllShort};
constexpr PickInfo kLongRows{.row_lengths = RowLengths::kSomeMayBeLong};
constexpr PickInfo kFromIndices{PickSource::kIndices};
constexpr PickInfo kFromRegion{PickSource::kRegion};

TEST(ScatterPaths, InOrderNeedsNoStateForEachRow) {
  EXPECT_EQ(PathOf({.reduce = Reduce::kReplace}), kInOrder);
  EXPECT_EQ(PathOf({.rows = kManyRows, .reduce = Reduce::kMax}), kInOrder);
  EXPECT_EQ(PathOf({.batches = 3, .source = kInt32, .target = kInt32}), kInOrder);
  EXPECT_EQ(PathOf({.rows = 10, .picks = 100}), kInOrder);
  EXPECT_EQ(PathOf({.info = kShortRows}), kInOrder);
}

TEST(ScatterPaths, LongFloatSumsGoInBlocks) {
  EXPECT_EQ(PathOf({}), kInOrderInBlocks);
  EXPECT_EQ(PathOf({.reduce = Reduce::kMean}), kInOrderInBlocks);
}

TEST(ScatterPaths, GatheredRowsAreGroupedIfTheyAreWideOrSortCheaply) {
  EXPECT_EQ(PathOf({.gathers = true}), kGrouped);
  EXPECT_EQ(PathOf({.gathers = true, .heads = 4}), kGrouped);
  EXPECT_EQ(PathOf({.width = 8, .gathers = true, .groups_cheaply = true}), kGrouped);
  EXPECT_EQ(PathOf({.width = 8, .gathers = true}), kInOrderInBlocks);
  EXPECT_EQ(PathOf({.rows = 10, .picks = 100, .gathers = true}), kInOrder);
  EXPECT_EQ(PathOf({.gathers = true, .info = {.has_grouping_failed = true}}), kInOrderInBlocks);
}

TEST(ScatterPaths, NarrowRowsAreAccumulatedIfTheyGetEnoughPicks) {
  EXPECT_EQ(PathOf({.width = 4}), kAccumulated);
  EXPECT_EQ(PathOf({.width = 1, .info = kFromIndices}), kAccumulated);
  EXPECT_EQ(PathOf({.width = 1, .gathers = true, .groups_cheaply = true}), kAccumulated);
  EXPECT_EQ(PathOf({.rows = 9000, .width = 3, .reduce = Reduce::kMean}), kAccumulated);
  EXPECT_EQ(PathOf({.rows = 9000, .width = 3}), kInOrderInBlocks);
  EXPECT_EQ(PathOf({.rows = kManyRows, .picks = 4 * kManyRows, .width = 1}), kInOrderInBlocks);
  EXPECT_EQ(PathOf({.width = 1, .reduce = Reduce::kProd}), kInOrder);
}

TEST(ScatterPaths, AReplaceThatComputesIsASum) {
  EXPECT_EQ(PathOf({.source = kInt8, .reduce = Reduce::kReplace}), kReplaceBySum);
  EXPECT_EQ(PathOf({.reduce = Reduce::kReplace, .gathers = true, .heads = 1}), kReplaceBySum);
}

TEST(ScatterPaths, HeadsThatNoGroupedKernelTakesBecomeRows) {
  EXPECT_EQ(PathOf({.gathers = true, .heads = 16}), kByHeads);
  EXPECT_EQ(PathOf({.reduce = Reduce::kMax, .gathers = true, .heads = 4}), kByHeads);
}

TEST(ScatterPaths, HalvesAndNarrowMeansAreWidened) {
  EXPECT_EQ(PathOf({.source = kFloat16, .target = kFloat16}), kWidened);
  EXPECT_EQ(PathOf({.picks = 1000, .width = 3, .reduce = Reduce::kMean}), kWidened);
  EXPECT_EQ(PathOf({.source = kFloat16, .target = kFloat16, .reduce = Reduce::kReplace}), kInOrder);
}

TEST(ScatterPaths, StateForEachRowNeedsOneDenseTable) {
  EXPECT_EQ(PathOf({.batches = 3, .source = kFloat16, .target = kFloat16}), kFlattened);
  EXPECT_EQ(PathOf({.batches = 3, .info = kLongRows}), kFlattened);
  EXPECT_EQ(PathOf({.rows = kManyRows, .source = kFloat16, .target = kFloat16}), kCompacted);
  EXPECT_EQ(PathOf({.rows = kManyRows, .info = kLongRows}), kCompacted);
  EXPECT_EQ(PathOf({.rows = kManyRows, .reduce = Reduce::kMean, .info = kShortRows}), kCompacted);
}

TEST(ScatterPaths, RowsAreMeasuredBeforeATableIsMadeForTheirBlocks) {
  EXPECT_EQ(PathOf({.rows = kManyRows}), kMeasureRows);
  EXPECT_EQ(PathOf({.batches = 3}), kMeasureRows);
  EXPECT_EQ(PathOf({.rows = kManyRows, .info = kShortRows}), kInOrder);
}

TEST(ScatterPaths, IndicesAreStreamedOnlyForSimpleJobs) {
  EXPECT_EQ(PathOf({.info = kFromIndices}), kStreamed);
  EXPECT_EQ(PathOf({.width = 1024, .info = kFromIndices}), kResolveFirst);
  EXPECT_EQ(PathOf({.rows = kManyRows, .info = kFromIndices}), kResolveFirst);
  EXPECT_EQ(PathOf({.reduce = Reduce::kMean, .info = kFromIndices}), kResolveFirst);
  EXPECT_EQ(PathOf({.start = Start::kOverwrite, .info = kFromIndices}), kResolveFirst);
}

TEST(ScatterPaths, ARegionStreamsUnlessItWouldKeepStateForFewPicks) {
  EXPECT_EQ(PathOf({.reduce = Reduce::kMean, .info = kFromRegion}), kStreamed);
  EXPECT_EQ(PathOf({.rows = kManyRows, .info = kFromRegion}), kStreamed);
  EXPECT_EQ(PathOf({.rows = kManyRows, .reduce = Reduce::kMean, .info = kFromRegion}),
            kResolveFirst);
  EXPECT_EQ(PathOf({.batches = 3, .info = kFromRegion}), kResolveFirst);
}

}  // namespace
}  // namespace strew::test
