#include "support/large.h"

#include <algorithm>

namespace strew::test {
namespace {

using enum Attr;

Argument Data(DType dtype, const Shape& shape) { return {{shape, dtype, {}}}; }

Argument Indices(DType dtype, const Shape& shape, const Dims& limits, bool ascends = false) {
  return {{shape, dtype, {}}, limits, ascends};
}

// Narrow rows and many indices, which a first use checks and converts a block at a time.
Case ManyPicks(Choices& choose, int round) {
  const DType dtype = choose.Among(
      {DType::kFloat32, DType::kFloat32, DType::kFloat16, DType::kFloat64, DType::kUint8});
  // Indices that serve as they are go in blocks only when there are many more.
  const bool are_plain = round < 16;
  const int64_t picks = are_plain ? 262145 : choose.Among({16384, 16385, 20479, 66000});
  const int64_t width = are_plain ? 1 : choose.Among({1, 1, 2, 3, 4, 9});
  const DType index = are_plain ? DType::kInt32 : choose.Among({DType::kInt64, DType::kUint16});
  const int64_t rows = choose.Among({1, 7, 1000, 90000});
  const Argument table = Data(dtype, {rows, width});
  const Argument picked = Data(dtype, {picks, width});
  const Argument list = Indices(index, {picks}, {rows});
  const Argument cells = Indices(DType::kInt32, {picks, 2}, {rows, width});
  const Argument elements = Indices(DType::kInt32, {picks, width}, {rows});

  Attrs shaped;
  Attrs reducing;
  reducing.Set(kReduce, choose.Below(IsFloat(dtype) ? 6 : 5));
  reducing.Set(kIncludeSelf, !choose.OneIn(4));
  switch (round % 8) {
    case 0:
      return {FindOp("gather"), {table, list}};
    case 1:
      return {FindOp("gatherNd"), {table, cells}};
    case 2:
      return {FindOp("gatherElements"), {table, elements}};
    case 3:
      return {FindOp("gatherGrad"), {picked, list}, shaped.SetList(kXShape, {rows, width})};
    case 4:
      shaped.SetList(kShape, {rows, width});
      return {FindOp("scatterNd"), {cells, Data(dtype, {picks})}, shaped};
    case 5:
      return {FindOp("scatter"), {table, list, picked}, reducing};
    case 6:
      return {FindOp("scatterNdUpdate"), {table, cells, Data(dtype, {picks})}, reducing};
    default:
      return {FindOp("scatterElements"), {table, elements, picked}, reducing};
  }
}

// Each width in turn, since rows are cut into tiles of vectors differently at each.
Case ManyEdges(Choices& choose, int round) {
  const int64_t width = 1 + round / 2;
  const DType dtype = choose.OneIn(3) ? DType::kFloat16 : DType::kFloat32;
  const int64_t edges = 140000 / std::max<int64_t>(width, 4) + choose.Below(64);
  const int64_t sources = choose.Among({1, 50, 700});
  const int64_t targets = choose.Among({1, 50, 700, 5000});
  const DType index = choose.Among({DType::kInt32, DType::kInt32, DType::kInt64});
  const bool is_bag = round % 2 == 1;

  Case drawn{
      FindOp(is_bag ? "embeddingBag" : "gatherReduce"),
      {Data(dtype, {sources, width}), Indices(index, {edges}, {sources}),
       is_bag ? Indices(index, {targets}, {edges}, true) : Indices(index, {edges}, {targets})}};
  if (choose.OneIn(3)) drawn.operands.emplace_back(Data(dtype, {edges}));
  if (!is_bag) drawn.attrs.Set(kCount, targets);
  drawn.attrs.Set(kReduce, choose.Among({Reduce::kSum, Reduce::kSum, Reduce::kMean, Reduce::kMin,
                                         Reduce::kMax}));
  return drawn;
}

// Scores and weights for each head, from tables that are read where they lie or converted.
Case ManyHeads(Choices& choose, int round) {
  const int64_t heads = choose.Among({1, 3, 4, 8});
  const int64_t width = choose.Among({1, 4, 6, 8, 16, 20, 600});
  const int64_t edges = 140000 / (heads * width) + choose.Below(64);
  const int64_t nodes = choose.Among({1, 50, 700});
  const Shape table{nodes, heads, width};
  const Argument x =
      Data(choose.Among({DType::kFloat32, DType::kFloat32, DType::kFloat16, DType::kInt8}), table);
  const Argument ids = Indices(DType::kInt32, {edges}, {nodes});
  if (round % 2 == 0) return {FindOp("gatherDot"), {x, ids, Data(DType::kFloat32, table), ids}};
  return {FindOp("gatherReduce"),
          {x, ids, ids, Data(DType::kFloat32, {edges, heads})},
          Attrs().Set(kCount, nodes)};
}

// Long rows of a table that outgrows the caches.
Case FarRows(Choices& choose, int round) {
  const int64_t width = choose.Among({32, 33, 64, 65, 129, 300});
  const DType dtype = round % 4 == 3 ? DType::kFloat16 : DType::kFloat32;
  const int64_t rows = (int64_t{5} << 20) / static_cast<int64_t>(SizeOf(dtype)) / width;
  const int64_t picks = round % 4 == 0 ? choose.Among({1, 31, 32, 33}) : 4200;
  const Argument table = Data(dtype, {rows, width});
  const Argument from = Indices(DType::kInt32, {picks}, {rows});
  if (round % 2 == 0) return {FindOp("gather"), {table, from}};
  const int64_t count = choose.Among({1, 60, 3000});
  const Argument to = Indices(DType::kInt32, {picks}, {count});
  Case drawn{FindOp("gatherReduce"), {table, from, to}, Attrs().Set(kCount, count)};
  if (choose.OneIn(2)) drawn.operands.emplace_back(Data(dtype, {picks}));
  return drawn;
}

// Picks along the last axis of such a table, whose rows are fetched whole.
Case FarSpans(Choices& choose, int round) {
  const int64_t width = choose.Among({130, 1000, 4099});
  const int64_t rows = (int64_t{5} << 18) / width;
  const int64_t picks = width / choose.Among({5, 8});
  const bool is_shared = round % 2 == 0;
  return {FindOp(is_shared ? "gather" : "gatherElements"),
          {Data(DType::kFloat32, {rows, width}),
           Indices(DType::kInt32, is_shared ? Shape{picks} : Shape{rows, picks}, {width})},
          Attrs().Set(kAxis, 1)};
}

// A scatter's target must be larger still before its rows are fetched, or threads fill it.
Case FarTargets(Choices& choose, int /*round*/) {
  const int64_t width = choose.Among({1, 16, 33, 300});
  const int64_t rows = (int64_t{17} << 18) / width;
  const int64_t picks = choose.Among({257, 3000});
  return {FindOp("gatherGrad"),
          {Data(DType::kFloat32, {picks, width}), Indices(DType::kInt32, {picks}, {rows})},
          Attrs().SetList(kXShape, {rows, width})};
}

// Ops that update their output in place, on rows that end within a vector. A thread's last load
// must not reach into the next thread's rows.
Case RaggedRows(Choices& choose, int round) {
  const DType dtype = choose.Among({DType::kFloat32, DType::kFloat16, DType::kFloat64});
  const int64_t width = choose.Among({3, 49, 67, 257, 1025, 16385});
  const int64_t rows = 270000 / width + 1;
  const Argument values = Data(dtype, {rows, width});
  if (round % 2 == 0) return {FindOp("softmax"), {values}};
  const Argument ids = Indices(DType::kInt32, {rows}, {5});
  return {FindOp("segmentSoftmax"), {values, ids}, Attrs().Set(kCount, 5)};
}

// One long row, which is split by its highest digit, searched in blocks, or hashed.
Case LongLines(Choices& choose, int round) {
  const DType dtype = choose.Among({DType::kInt32, DType::kInt64, DType::kFloat32, DType::kInt16});
  const int64_t length = choose.Among({70001, 140000});
  const Argument x = Indices(dtype, {length}, {choose.Among({300, 60000, 1 << 30})});
  if (round % 3 == 0) return {FindOp("argsort"), {x}};
  if (round % 3 == 1) return {FindOp("unique"), {x}};
  return {
      FindOp("topk"), {x}, Attrs().Set(kK, choose.Among({1, 10, 5000})).Set(kLargest, round % 2)};
}

// Enough queries, in few enough dimensions, for a k-d tree.
Case ManyPoints(Choices& choose, int round) {
  const DType dtype = choose.Among({DType::kFloat32, DType::kFloat64, DType::kFloat16});
  const int64_t width = choose.Among({1, 2, 3, 4});
  const Argument table = Data(dtype, {choose.Among({128, 257, 4100}), width});
  const Argument queries = Data(dtype, {choose.Among({32, 150}), width});
  Attrs attrs;
  attrs.Set(kMetric, round % 3);
  if (round % 2 == 0)
    return {FindOp("nearest"), {table, queries}, attrs.Set(kK, choose.Among({1, 8, 200}))};
  return {FindOp("within"), {table, queries}, attrs.Set(kRadius, 0.99)};
}

constexpr LargeKind kKinds[] = {{"ManyPicks", 64, ManyPicks},   {"ManyEdges", 2 * 72, ManyEdges},
                                {"ManyHeads", 48, ManyHeads},   {"FarRows", 16, FarRows},
                                {"FarSpans", 8, FarSpans},      {"FarTargets", 6, FarTargets},
                                {"RaggedRows", 16, RaggedRows}, {"LongLines", 18, LongLines},
                                {"ManyPoints", 12, ManyPoints}};

}  // namespace

std::span<const LargeKind> LargeKinds() { return kKinds; }

Case DrawLarge(const LargeKind& kind, int round) {
  Choices choose(static_cast<uint64_t>(round));
  Case drawn = kind.draw(choose, round);
  if ((drawn.op->optional & SetOf(kBounds)) != 0) drawn.attrs.Set(kBounds, choose.Below(5));
  Populate(drawn, choose, drawn.attrs.bounds() >= Bounds::kClamp && choose.OneIn(2));
  return drawn;
}

}  // namespace strew::test
