// How to call each op validly. One that is not listed gets operands that broadcast together.
#include <algorithm>
#include <bit>
#include <map>
#include <string_view>

#include "ops/integer_totals.h"
#include "support/case.h"

namespace strew::test {
namespace {

using enum Attr;

Shape Join(std::initializer_list<Shape> parts) {
  Shape shape;
  for (const Shape& part : parts) shape.Append(part);
  return shape;
}

// Draws the pieces of one case. Each draw is a statement of its own, so that the order is fixed.
class Cook {
 public:
  Cook(const OpDef& op, Choices& choices, size_t elements, bool is_full)
      : choose(choices), drawn{&op}, elements_(elements), is_full_(is_full) {
    dtype = choose.OneIn(2) ? AnyDType() : DType::kFloat32;
    for (const Attr flag : {kIncludeSelf, kKeepDims, kDeterministic}) Offer(flag, choose.Below(2));
    Offer(kBounds, choose.Below(std::size(kBoundsNames)));
    Offer(kReduce, choose.Below(IsFloat(dtype) ? 6 : 5));
    Offer(kFill, choose.Below(3));
    if (Takes(kCotangent)) Offer(kCotangent, choose.Below(std::size(kCotangentNames)));
    if (Takes(kRounding) && choose.OneIn(2)) Offer(kRounding, Rounding::kTrunc);
    const DType other = AnyDType();
    // Most of the dtypes that an op could be asked to accumulate in are refused.
    if ((op.required & SetOf(kDType)) != 0 || op.Is(Trait::kIgnoresValues) || choose.OneIn(5))
      Offer(kDType, other);
    // Drawn integers often overflow, which is an error unless the call names a dtype to wrap in.
    if (IsTotal(op) && IsInteger(dtype) && !drawn.attrs.Has(kDType) && choose.OneIn(2))
      Offer(kDType, DType::kInt64);
  }

  bool Takes(Attr attr) const {
    return ((drawn.op->required | drawn.op->optional) & SetOf(attr)) != 0;
  }
  template <class Value>
  void Offer(Attr attr, Value value) {
    if (Takes(attr)) drawn.attrs.Set(attr, value);
  }
  void OfferList(Attr attr, const Dims& list) {
    if (Takes(attr)) drawn.attrs.SetList(attr, list);
  }

  DType AnyDType() { return static_cast<DType>(choose.Below(kDTypeCount)); }
  void UseFloats() {
    if (!IsFloat(dtype)) dtype = choose.Among({DType::kFloat16, DType::kFloat64});
  }

  // Sizes around the widths at which kernels change course.
  Shape Short(int rank, size_t most) {
    Shape shape;
    while (shape.rank() < rank) {
      size_t size =
          choose.Among({2, 1, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 31, 32, 33, 64, 67, 130, 300});
      if (size > most) size = size % most + 1;
      most /= size;
      shape.Append(!is_full_ && choose.OneIn(48) ? 0 : static_cast<int64_t>(size));
    }
    return shape;
  }

  // A shape that may use up what the budget leaves beside `others`.
  Shape Long(int rank, const Shape& others = {}) {
    const size_t most = std::max<size_t>(elements_ / std::max<size_t>(others.Count(), 1), 1);
    Shape shape = Short(rank, most);
    if (rank > 0 && shape.Count() > 0 && (is_full_ || choose.OneIn(2))) {
      const int axis = choose.Below(rank);
      shape[axis] *= static_cast<int64_t>(most / shape.Count());
      shape[axis] += choose.Below(3);
    }
    return shape;
  }
  int Rank(int least, int most) { return choose.Between(std::max(least, is_full_ ? 1 : 0), most); }
  Shape Whole(int least_rank = 0) { return Long(Rank(least_rank, choose.OneIn(8) ? kMaxRank : 4)); }
  Shape Row() { return Short(choose.Below(3), std::max<size_t>(elements_ / 32, 4)); }

  Shape BroadcastingTo(const Shape& whole) {
    if (!choose.OneIn(2)) return whole;
    Shape shape;
    for (int axis = choose.Below(whole.rank() + 1); axis < whole.rank(); ++axis) {
      shape.Append(choose.OneIn(3) ? 1 : whole[axis]);
    }
    return shape;
  }

  Dims Permutation(int rank) {
    Dims axes;
    for (int axis = 0; axis < rank; ++axis) {
      axes.Append(axis);
      std::swap(axes[axis], axes[choose.Below(axis + 1)]);
    }
    return axes;
  }

  void Data(const Shape& shape) { drawn.operands.push_back(Argument{{shape, dtype, {}}}); }
  void MixedData(const Shape& shape) {
    Data(shape);
    if (choose.OneIn(4)) drawn.operands.back()->tensor.dtype = AnyDType();
  }
  void OptionalData(const Shape& shape) {
    if (choose.OneIn(2)) MixedData(shape);
  }
  // Perhaps a mask, at `slot`. The optional inputs before it may be left out.
  void Mask(const Shape& shape, size_t slot) {
    if (drawn.op->inputs.size() <= slot || choose.OneIn(2)) return;
    drawn.operands.resize(slot);
    const DType type = choose.OneIn(4) ? AnyDType() : DType::kBool;
    drawn.operands.push_back(Argument{{shape, type, {}}});
  }
  void Indices(const Shape& shape, const Dims& limits, bool ascends = false) {
    const auto other = static_cast<DType>(choose.Between(1, static_cast<int>(DType::kUint64)));
    const DType type = choose.OneIn(2) ? other : DType::kInt32;
    drawn.operands.push_back(Argument{{shape, type, {}}, limits, ascends});
  }

  Choices& choose;
  Case drawn;
  DType dtype;

 private:
  size_t elements_;
  bool is_full_;
};

// The three shapes of a gather or scatter.
struct Picks {
  Shape table;
  Shape indices;
  Shape picked;
  Dims limits;
};

Picks AlongAxis(Cook& cook) {
  const Shape outer = cook.Short(cook.choose.Among({0, 0, 1, 2}), 12);
  const Shape inner = cook.Row();
  const Shape rows = cook.Long(1, Join({outer, inner}));
  const Shape picks = cook.Long(cook.Rank(0, 2), Join({outer, inner}));
  Shape batch;
  if (cook.Takes(kBatchDims)) batch.Append(outer, 0, cook.choose.Below(outer.rank() + 1));
  cook.Offer(kAxis, outer.rank());
  cook.Offer(kBatchDims, batch.rank());
  return {Join({outer, rows, inner}), Join({batch, picks}), Join({outer, picks, inner}), rows};
}

Picks ByCoordinates(Cook& cook) {
  const Shape batch = cook.Short(cook.Takes(kBatchDims) ? cook.choose.Below(3) : 0, 12);
  const Shape inner = cook.Row();
  const Shape rows = cook.Long(cook.choose.Among({1, 2, 3, 4, 0}), Join({batch, inner}));
  const Shape picks = cook.Long(cook.Rank(0, 2), Join({batch, inner}));
  cook.Offer(kBatchDims, batch.rank());
  return {Join({batch, rows, inner}), Join({batch, picks, {rows.rank()}}),
          Join({batch, picks, inner}), rows};
}

Picks ByElements(Cook& cook) {
  const Shape table = cook.Whole(1);
  const int axis = cook.choose.Below(table.rank());
  Shape indices = table;
  for (int other = 0; other < table.rank(); ++other) {
    if (cook.choose.OneIn(3)) indices[other] = (table[other] + 1) / 2;
  }
  indices[axis] += cook.choose.Below(3);
  cook.Offer(kAxis, axis);
  return {table, indices, indices, {table[axis]}};
}

template <Picks (*kDraw)(Cook&)>
void Gather(Cook& cook) {
  const Picks picks = kDraw(cook);
  const bool is_gradient = cook.Takes(kXShape);
  cook.Data(is_gradient ? picks.picked : picks.table);
  cook.Indices(picks.indices, picks.limits);
  cook.OfferList(kXShape, picks.table);
}

template <Picks (*kDraw)(Cook&)>
void Scatter(Cook& cook) {
  const Picks picks = kDraw(cook);
  if (!cook.Takes(kShape)) cook.Data(picks.table);
  cook.Indices(picks.indices, picks.limits);
  cook.Data(cook.choose.OneIn(8) ? Shape{} : picks.picked);
  cook.OfferList(kShape, picks.table);
}

// Edges from the rows of one table to those of another.
struct Edges {
  explicit Edges(Cook& cook)
      : row(cook.Row()), from(cook.Long(1, row)), to(cook.Long(1, row)), list(cook.Long(1, row)) {
    cook.Offer(kCount, to[0]);
  }
  Shape row;
  Shape from;
  Shape to;
  Shape list;
};

void Segments(Cook& cook) {
  const Edges edges(cook);
  cook.Data(Join({edges.list, edges.row}));
  cook.Indices(edges.list, edges.to);
  const bool has_quantiles = cook.drawn.op->input(2).role == Role::kSetting;
  if (has_quantiles) cook.Indices(cook.Short(cook.choose.Below(2), 5), {2});
  cook.Mask(edges.list, has_quantiles ? 3 : 2);
}

Shape WithHeads(Cook& cook, Shape shape, const Shape& row) {
  shape.Append(row, 0, cook.choose.Below(row.rank() + 1));
  return shape;
}

void Codes(Cook& cook, const Shape& rows, Attr bits, int64_t width) {
  const bool is_packed = width % 2 == 0 && cook.choose.OneIn(3);
  if (is_packed) cook.Offer(bits, 4);
  const DType dtype = is_packed || cook.choose.OneIn(2) ? DType::kUint8 : DType::kInt8;
  cook.drawn.operands.push_back(Argument{{{rows[0], is_packed ? width / 2 : width}, dtype, {}}});
}

// Scales at `slot`, and perhaps biases. The optional inputs before them may be left out.
void Factors(Cook& cook, const Shape& rows, size_t slot) {
  cook.dtype = DType::kFloat32;
  cook.drawn.operands.resize(slot);
  cook.MixedData(cook.choose.OneIn(4) ? Shape{} : rows);
  cook.OptionalData(cook.choose.OneIn(4) ? Shape{} : rows);
}

// A table for `edges`, and says whether it is quantised.
bool Table(Cook& cook, const Edges& edges) {
  const bool is_quantised = cook.Takes(kBits) && cook.choose.OneIn(3);
  if (!is_quantised) {
    cook.Data(Join({edges.from, edges.row}));
    return false;
  }
  Codes(cook, edges.from, kBits, edges.row.Count());
  return true;
}

void Dequantize(Cook& cook) {
  const Edges edges(cook);
  Codes(cook, edges.from, kBits, edges.row.Count());
  Factors(cook, edges.from, 1);
  if (cook.choose.OneIn(3)) return;
  cook.drawn.operands.resize(3);
  cook.Indices(edges.list, edges.from);
}

// Perhaps ids of rows at `slot`: for all the queries, for each, or with offsets.
void RowIds(Cook& cook, const Shape& queries, const Shape& rows, size_t slot) {
  if (!cook.choose.OneIn(3)) return;
  cook.drawn.operands.resize(slot);
  const Shape list = cook.Short(1, 300);
  const bool is_flat = cook.choose.OneIn(2);
  cook.Indices(is_flat ? list : Join({queries, list}), rows);
  if (is_flat && cook.choose.OneIn(2))
    cook.Indices({static_cast<int64_t>(queries.Count())}, list, true);
}

void Nearest(Cook& cook) {
  Edges edges(cook);
  edges.row = {static_cast<int64_t>(edges.row.Count())};
  const bool is_quantised = Table(cook, edges);
  // Many queries of few dimensions are searched in a tree.
  const Shape queries = cook.Short(cook.choose.Below(2), edges.row[0] <= 4 ? 130 : 9);
  cook.MixedData(Join({queries, edges.row}));
  const size_t mask = cook.drawn.operands.size();
  cook.OptionalData(cook.choose.OneIn(2) ? edges.from : Join({queries, edges.from}));
  cook.Offer(kK, cook.choose.Among({1, 3, 10, 70, 0}));
  if (cook.choose.OneIn(2)) cook.Offer(kLimit, cook.choose.Among({1, 3, 700, 0}));
  cook.Offer(kRadius, cook.choose.Among({0.0, 0.5, 3.0, 100.0}));
  cook.Offer(kMetric, cook.choose.Below(3));
  if (is_quantised) Factors(cook, edges.from, mask + 1);
  RowIds(cook, queries, edges.from, mask + 3);
  RowIds(cook, queries, edges.from, mask + 5);
}

void GatherReduce(Cook& cook) {
  const Edges edges(cook);
  if (!cook.Takes(kCount)) {
    cook.UseFloats();
    cook.Offer(kWeightsOnly, cook.choose.OneIn(4));
    cook.Offer(kReduce, cook.choose.Among({Reduce::kMax, Reduce::kMin, Reduce::kProd}));
    cook.Data(Join({edges.to, edges.row}));
  }
  const bool is_quantised = Table(cook, edges);
  cook.Indices(edges.list, edges.from);
  cook.Indices(edges.list, edges.to);
  cook.OptionalData(is_quantised || cook.choose.OneIn(2) ? edges.list
                                                         : WithHeads(cook, edges.list, edges.row));
  if (is_quantised) Factors(cook, edges.from, 4);
}

void ScatterGathered(Cook& cook) {
  const Edges edges(cook);
  cook.Data(Join({edges.to, edges.row}));
  cook.Data(Join({edges.from, edges.row}));
  cook.Indices(edges.list, edges.from);
  cook.Indices(edges.list, edges.to);
  cook.OptionalData(WithHeads(cook, edges.list, edges.row));
}

void GatherDot(Cook& cook) {
  const Edges edges(cook);
  const Shape row = edges.row.rank() > 0 ? edges.row : Shape{1};
  const bool is_quantised = row.rank() == 1 && cook.choose.OneIn(3);
  if (is_quantised) {
    Codes(cook, edges.from, kABits, row[0]);
  } else {
    cook.Data(Join({edges.from, row}));
  }
  cook.Indices(cook.BroadcastingTo(edges.list), edges.from);
  cook.MixedData(Join({edges.to, row}));
  cook.Indices(edges.list, edges.to);
  if (is_quantised) Factors(cook, edges.from, 4);
}

void PickRows(Cook& cook) {
  const int scheme = cook.choose.Below(3);
  const Picks picks = (scheme == 0 ? AlongAxis : scheme == 1 ? ByCoordinates : ByElements)(cook);
  cook.Indices(picks.indices, picks.limits);
  cook.Offer(kScheme, scheme);
  cook.Offer(kCompact, cook.choose.Below(2));
  cook.OfferList(kXShape, picks.table);
}

// Returns the shape of the ids.
Shape Bags(Cook& cook, const Edges& edges) {
  const bool has_offsets = cook.choose.OneIn(2);
  const Shape ids = has_offsets ? edges.list : cook.Long(2, edges.row);
  cook.Indices(ids, edges.from);
  if (has_offsets) {
    cook.Indices(edges.to, edges.list, true);
  } else {
    cook.drawn.operands.emplace_back();
  }
  return ids;
}

void EmbeddingBag(Cook& cook) {
  const Edges edges(cook);
  const bool is_quantised = Table(cook, edges);
  cook.OptionalData(WithHeads(cook, Bags(cook, edges), is_quantised ? Shape{} : edges.row));
  if (is_quantised) Factors(cook, edges.from, 4);
  if (cook.choose.OneIn(4)) cook.Offer(kPaddingIndex, cook.choose.Among({0, -1}));
}

void Elementwise(Cook& cook) {
  const Shape whole = cook.Whole(cook.Takes(kAxis) ? 1 : 0);
  const size_t count = cook.drawn.op->inputs.size();
  const bool broadcasts = count > 1 || cook.Takes(kShape);
  for (size_t i = 0; i < count; ++i)
    cook.MixedData(broadcasts ? cook.BroadcastingTo(whole) : whole);
  cook.OfferList(kShape, whole);
  if (cook.Takes(kAxis)) cook.Offer(kAxis, cook.choose.Between(-whole.rank(), whole.rank() - 1));
  if (cook.Takes(kPerm)) cook.OfferList(kPerm, cook.Permutation(whole.rank()));
  if (cook.Takes(kAxes) && !cook.choose.OneIn(4)) {
    const Dims order = cook.Permutation(whole.rank());
    Dims axes;
    axes.Append(order, 0, cook.choose.Below(whole.rank() + 1));
    cook.OfferList(kAxes, axes);
  }
}

void FloatsOnly(Cook& cook) {
  cook.UseFloats();
  Elementwise(cook);
}

void AddGrad(Cook& cook) {
  const Shape whole = cook.Whole();
  const Shape x = cook.BroadcastingTo(whole);
  const Shape y = cook.BroadcastingTo(whole);
  cook.UseFloats();
  cook.Data(Broadcast(x, y));
  cook.OfferList(kXShape, x);
  cook.OfferList(kYShape, y);
}

void Reshape(Cook& cook) {
  const Shape whole = cook.Whole(1);
  Dims shape;
  for (const int64_t axis : cook.Permutation(whole.rank())) {
    shape.Append(whole[static_cast<int>(axis)]);
  }
  if (cook.choose.OneIn(2)) shape[0] = -1;
  cook.Data(whole);
  cook.OfferList(kShape, shape);
  cook.Offer(kAllowZero, cook.choose.Below(2));
}

void Slice(Cook& cook) {
  const Shape whole = cook.Whole();
  Shape part;
  Dims begin;
  Dims end;
  Dims steps;
  for (const int64_t size : whole) {
    const int64_t step = cook.choose.Among({1, 1, 1, 2, -1, -3});
    const int64_t skipped = size > 2 ? cook.choose.Below(3) : 0;
    begin.Append(step > 0 ? skipped : -1 - skipped);
    end.Append(step > 0 ? size : -1 - size);
    steps.Append(step);
    part.Append((size - skipped + std::abs(step) - 1) / std::abs(step));
  }
  cook.Data(cook.Takes(kXShape) ? part : whole);
  cook.OfferList(kXShape, whole);
  cook.OfferList(kBegin, begin);
  cook.OfferList(kEnd, end);
  cook.OfferList(kSteps, steps);
}

void Concat(Cook& cook) {
  Shape shape = cook.Whole(1);
  const int axis = cook.choose.Below(shape.rank());
  cook.Offer(kAxis, axis);
  for (int left = cook.choose.Between(1, 6); left > 0; --left, shape[axis] /= 2) {
    cook.MixedData(shape);
  }
}

void Stack(Cook& cook) {
  Shape shape = cook.Whole(1);
  Shape each;
  each.Append(shape, 1);
  cook.Offer(kAxis, cook.choose.Below(shape.rank()));
  for (int left = cook.choose.Between(1, 4); left > 0; --left) cook.MixedData(each);
}

void ExpandDims(Cook& cook) {
  const Shape shape = cook.Whole();
  cook.Data(shape);
  cook.OfferList(kAxes, {cook.choose.Between(-1, shape.rank())});
}

void Matmul(Cook& cook) {
  // Many points times one tiny matrix, which is the form that fuses.
  if (cook.choose.OneIn(3)) {
    cook.UseFloats();
    cook.Offer(kCotangent, Cotangent::kNone);
    const Shape matrix = {cook.choose.Between(1, 2), cook.choose.Between(1, 4)};
    cook.Data(Join({cook.Long(1, {matrix[0]}), {matrix[0]}}));
    return cook.Data(matrix);
  }
  const Shape batch = cook.Short(cook.choose.Below(3), 6);
  const Shape inner = cook.Short(2, 4096);
  const Shape rows = cook.Long(1, Join({batch, {std::max(inner[0], inner[1]), 4}}));
  const auto matrix = [&](Attr flip, int64_t height, int64_t width) {
    const bool flips = cook.choose.OneIn(2);
    cook.Offer(flip, flips);
    if (cook.choose.OneIn(8)) return cook.MixedData({inner[0]});
    cook.MixedData(
        Join({cook.BroadcastingTo(batch), flips ? Shape{width, height} : Shape{height, width}}));
  };
  matrix(kTransposeA, rows[0], inner[0]);
  matrix(kTransposeB, inner[0], inner[1]);
}

void AlongLines(Cook& cook) {
  const Shape whole = cook.Whole(1);
  const int axis = cook.choose.Below(whole.rank());
  cook.Data(whole);
  cook.Offer(kAxis, axis);
  for (const Attr flag : {kLargest, kDescending, kExclusive})
    cook.Offer(flag, cook.choose.Below(2));
  cook.Offer(kK, std::min(whole[axis], cook.choose.Among<int64_t>({1, 2, 10, 100, 0, kMaxDim})));
}

void Unique(Cook& cook) {
  const Shape whole = cook.Whole(1);
  if (cook.choose.OneIn(2)) cook.Offer(kAxis, cook.choose.Below(whole.rank()));
  if (cook.choose.OneIn(2)) return cook.Data(whole);
  cook.Indices(whole, {cook.choose.Among({2, 1000, 1 << 30})});
}

// Only indices can be drawn in ascending order.
void SearchSorted(Cook& cook) {
  cook.Indices(cook.Long(1), {1000}, true);
  cook.MixedData(cook.Whole());
  cook.Offer(kSide, cook.choose.Below(2));
}

void Repeat(Cook& cook) {
  const Edges edges(cook);
  cook.Data(Join({edges.list, edges.row}));
  cook.Indices(cook.choose.OneIn(5) ? Shape{} : edges.list, {cook.choose.Among({2, 7})});
}

void Bincount(Cook& cook) {
  const Edges edges(cook);
  const Shape ids = cook.Whole();
  cook.Indices(ids, edges.to);
  cook.Mask(ids, 1);
}

void Histogram(Cook& cook) {
  const Shape bins = cook.Long(cook.choose.Between(1, 4), {8});
  const Shape count = cook.Long(1);
  Dims range;
  for (int axis = 0; axis < bins.rank(); ++axis) {
    range.Append(std::bit_cast<int64_t>(cook.choose.Among({-5.0, -1.0, 0.0})));
    range.Append(std::bit_cast<int64_t>(cook.choose.Among({5.0, 1.0, 1e30})));
  }
  cook.OfferList(kBins, bins);
  cook.MixedData(Join({count, {bins.rank()}}));
  if (cook.Takes(kReduce) && !cook.choose.OneIn(3)) {
    cook.Data(count);
  } else {
    cook.Offer(kReduce, Reduce::kSum);
  }
  const size_t edges_slot = cook.drawn.op->inputs.size() - 1;
  cook.Mask(count, edges_slot - 1);
  if (!cook.choose.OneIn(3)) return cook.OfferList(kRange, range);
  int64_t edges = 0;
  for (const int64_t size : bins) edges += size + 1;
  cook.drawn.operands.resize(edges_slot);
  cook.Indices({edges}, {30}, true);
}

void Power(Cook& cook) {
  // Most integer exponents that are drawn would be negative.
  if (!cook.choose.OneIn(4)) cook.UseFloats();
  Elementwise(cook);
}

void Seeded(Cook& cook) {
  const Shape whole = cook.Whole();
  if (!cook.Takes(kShape)) cook.Data(whole);
  cook.OfferList(kShape, whole);
  cook.Offer(kHigh, cook.choose.Among<int64_t>({1, 1000, int64_t{1} << 31}));
  cook.Offer(kRate, cook.choose.Among({0.5, 0.1, 0.9, 0.0, 1.0}));
  if (cook.choose.OneIn(2)) return cook.Offer(kSeed, -7);
  cook.Indices({}, {100});
}

void RandomInt(Cook& cook) {
  if (cook.choose.OneIn(2)) return Seeded(cook);
  const Shape whole = cook.Whole();
  cook.OfferList(kShape, whole);
  cook.Indices({}, {100});
  // A high of 0 is drawn now and then, and is an error.
  cook.Indices(cook.choose.OneIn(2) ? whole : Shape{}, {100});
}

void OptimizerStep(Cook& cook) {
  const Edges edges(cook);
  const Shape table = Join({edges.to, edges.row});
  const bool has_master = std::string_view(cook.drawn.op->name).ends_with("Float16");
  cook.dtype = has_master ? DType::kFloat16 : cook.choose.Among({DType::kFloat32, DType::kFloat64});
  cook.Data(table);
  cook.dtype = ComputeType(cook.dtype);
  cook.Data(table);
  if (cook.Takes(kBeta1)) {
    cook.Data(table);
    cook.drawn.operands.push_back(Argument{{{}, DType::kInt32, {}}, {1000}});
  }
  if (has_master) cook.Data(table);
  const bool has_ids = !cook.choose.OneIn(3);
  cook.MixedData(has_ids ? Join({edges.list, edges.row}) : table);
  if (has_ids) cook.Indices(edges.list, edges.to);
  for (const Attr setting : {kRate, kBeta1, kBeta2, kEpsilon}) cook.Offer(setting, 0.5);
  if (cook.choose.OneIn(2)) cook.Offer(kWeightDecay, 0.25);
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a test may end if it has no memory.
const std::map<std::string_view, void (*)(Cook&)> kRecipes = {
    {"adagrad", OptimizerStep},
    {"adagradFloat16", OptimizerStep},
    {"adam", OptimizerStep},
    {"adamFloat16", OptimizerStep},
    {"addGrad", AddGrad},
    {"argsort", AlongLines},
    {"bagIds", [](Cook& cook) { Bags(cook, Edges(cook)); }},
    {"bincount", Bincount},
    {"concat", Concat},
    {"cumsum", AlongLines},
    {"dequantize", Dequantize},
    {"dropout", Seeded},
    {"embeddingBag", EmbeddingBag},
    {"expandDims", ExpandDims},
    {"gather", Gather<AlongAxis>},
    {"gatherDot", GatherDot},
    {"gatherElementsGrad", Gather<ByElements>},
    {"gatherElements", Gather<ByElements>},
    {"gatherGrad", Gather<AlongAxis>},
    {"gatherNd", Gather<ByCoordinates>},
    {"gatherNdGrad", Gather<ByCoordinates>},
    {"gatherReduce", GatherReduce},
    {"gatherReduceGrad", GatherReduce},
    {"gradDiv", FloatsOnly},
    {"gradMul", FloatsOnly},
    {"histogram", Histogram},
    {"histogramCells", Histogram},
    {"matmul", Matmul},
    {"mean", FloatsOnly},
    {"nearest", Nearest},
    {"norm", AlongLines},
    {"pow", Power},
    {"quantileNeighbours", Segments},
    {"random", Seeded},
    {"randomInt", RandomInt},
    {"randomNormal", Seeded},
    {"pickRows", PickRows},
    {"repeat", Repeat},
    {"reshape", Reshape},
    {"scatter", Scatter<AlongAxis>},
    {"scatterElements", Scatter<ByElements>},
    {"scatterGathered", ScatterGathered},
    {"scatterNd", Scatter<ByCoordinates>},
    {"scatterNdUpdate", Scatter<ByCoordinates>},
    {"searchSorted", SearchSorted},
    {"segmentArgmax", Segments},
    {"segmentMoments", Segments},
    {"segmentQuantile", Segments},
    {"segmentReduce", Segments},
    {"segmentSoftmax", Segments},
    {"segmentVariance", Segments},
    {"slice", Slice},
    {"sliceGrad", Slice},
    {"sort", AlongLines},
    {"stack", Stack},
    {"topk", AlongLines},
    {"unique", Unique},
    {"within", Nearest},
};

}  // namespace

Case DrawCase(const OpDef& op, Choices& choose, size_t elements, bool is_full) {
  Cook cook(op, choose, elements, is_full);
  const auto recipe = kRecipes.find(op.name);
  (recipe != kRecipes.end() ? recipe->second : Elementwise)(cook);
  return cook.drawn;
}

}  // namespace strew::test
