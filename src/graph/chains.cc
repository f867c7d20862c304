#include "graph/chains.h"

#include <optional>

#include "dense/exact_totals.h"
#include "dense/reduce.h"
#include "kernels/edges.h"
#include "ops/integer_totals.h"
#include "ops/scatters.h"
#include "regions/columns.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

// This decides the order of sums, and so the last bits of results.
constexpr size_t kLeastWidthToChain = 4;

// Gathered rows, each of which may be multiplied by a weight, or by one for each of its heads.
struct Chain {
  Step* gather = nullptr;
  Step* product = nullptr;
  int weights_slot = 0;
  int weighted_axes = 0;  // The leading axes of the product along which the weights vary.
  size_t heads = 1;

  const Addressing& rows() const { return gather->plan.index; }

  Cotangent cotangent() const {
    if (product == nullptr || !product->Is(kTakesCotangent)) return Cotangent::kNone;
    return weights_slot == 0 ? Cotangent::kSecond : Cotangent::kFirst;
  }
};

Bounds BoundsOf(const Step& step) { return step.GetAttrs().bounds(); }

bool IsExactTotal(const Step& step) {
  return IsTotal(*step.def) && MustBeExact(*StepCall(step), step.plan);
}

// Whether one fused op gives what `end` gives for these `terms`. It multiplies integers exactly if
// its total is exact, whereas the `product` of a chain wraps if its dtype is too narrow.
bool CanFuseTotal(const Step& end, DType terms, const Step* product) {
  if (!IsExactTotal(end)) return terms == end.result().dtype;
  if (product == nullptr) return true;
  const auto bits_of = [&](int slot) { return MagnitudeBits(product->inputs[slot].tensor.dtype); };
  return bits_of(0) + bits_of(1) <= MagnitudeBits(terms);
}

// The options of the fused op that takes the place of `end`. Its integers wrap if those of `end`
// do.
Attrs FusedAttrs(const Step& end, Bounds bounds) {
  Attrs attrs;
  const DType dtype = end.result().dtype;
  if (!IsFloat(dtype) && !IsExactTotal(end) && !end.Is(kUpdatesInput)) attrs.Set(kDType, dtype);
  return attrs.Set(kBounds, bounds);
}

class ChainFuser {
 public:
  ChainFuser(StageBuilder& builder, bool is_on_wasm) : builder_(builder), is_on_wasm_(is_on_wasm) {
    // An op that cannot be fused needs its input in memory. If gathered rows must be stored for
    // such an op, other readers do better to use that copy than to gather again.
    for (const auto& step : builder.steps) {
      for (const Port& port : step->inputs) {
        if (port.slot != kNone && (step->def->formula == nullptr || step->Is(kMatrixProduct)))
          builder[port.slot].is_needed_in_full = true;
      }
    }
  }

  void Visit(Step& step) {
    if (step.Is(kReducesAxes) && !FuseDots(step) && !FuseDecodedBags(step)) FuseBags(step);
    if (step.IsPlainScatter()) FuseEdges(step);
    if (step.Is(kMatrixProduct)) FuseWeightedBags(step);
  }

 private:
  static bool GathersRows(const Step* step) {
    return step != nullptr && step->Is(kGather) && !step->Is(kByElement) &&
           IsPlainTable(step->plan.index);
  }

  // Whether a gather is better left to a region, which has `picks` of its picks in each row. The
  // fused ops' kernels are made for rows of several vectors.
  bool IsNarrow(const Step& gather, size_t picks = 1) const {
    const Addressing& rows = gather.plan.index;
    return is_on_wasm_ && rows.width < kLeastWidthToChain && rows.picks >= kLeastNarrowRows &&
           picks <= kWidestNarrowRow / rows.width;
  }

  // The exception is a reduction that has a kernel for edges that are sorted by target, which beats
  // any loop in the edges' own order. The sort is cached with the indices, so it needs indices that
  // outlive the run. Weights cannot be cached so; they gain only if the edges come sorted, which is
  // usual only for single values, as in a sparse matrix.
  bool GainsFromSorting(const Step& scatter, const Chain& chain) {
    const size_t width = scatter.plan.index.width;
    const bool is_weighted = chain.product != nullptr;
    return GroupedEdgesKernelFor(scatter.plan.reduce, scatter.result().dtype, width, is_weighted) !=
               nullptr &&
           (!is_weighted || width == 1) &&
           !builder_[scatter.inputs[IndexInput(*scatter.def)].slot].is_computed;
  }

  Step* GatherOf(const Port& port) {
    const StageBuilder::Usage& usage = builder_[port.slot];
    return GathersRows(usage.producer) && !usage.is_kept && !usage.is_needed_in_full
               ? usage.producer
               : nullptr;
  }

  Step* ProductOf(const Port& port) {
    Step* const product = builder_.SoleProducer(port);
    return product != nullptr && product->Is(kProduct) ? product : nullptr;
  }

  // The gather, perhaps weighted, whose result is `port`.
  std::optional<Chain> ChainTo(const Port& port) {
    if (Step* const gather = GatherOf(port)) return Chain{gather};
    Step* const product = ProductOf(port);
    for (int slot = 0; product != nullptr && slot < 2; ++slot) {
      Chain chain{GatherOf(product->inputs[slot]), product, 1 - slot};
      const Shape& shape = product->result().shape;
      if (chain.gather == nullptr || chain.gather->result().size() != shape.Count()) continue;
      const Shape& weights = product->inputs[1 - slot].tensor.shape;
      int last = weights.rank();
      while (last > 0 && weights[last - 1] == 1) --last;
      chain.weighted_axes = last > 0 ? last + shape.rank() - weights.rank() : 0;
      const size_t shared = shape.Count(chain.weighted_axes);
      const size_t width = chain.rows().width;
      if (shared % width == 0) return chain;
      chain.heads = width / shared;
      if (shared >= 4 && width % shared == 0) return chain;
    }
    return std::nullopt;
  }

  // Whether the fused op could differ from the chain that ends in `end`. A skipped index gathers
  // its fill, whereas the kernels leave its row out, as they may do for a cotangent of 0. That is
  // only the same in a plain sum: a row that gets nothing would otherwise get the scatter's own
  // fill.
  static bool WouldChangeResult(const Chain& chain, const Step& end) {
    const Attrs& attrs = end.GetAttrs();
    const bool is_plain_sum = end.plan.reduce == Reduce::kSum && attrs.Flag(kIncludeSelf, true) &&
                              attrs.Number(kFill) == 0;
    if (BoundsOf(*chain.gather) != Bounds::kSkip)
      return chain.cotangent() != Cotangent::kNone && !is_plain_sum;
    // Even zeros count if they are weighted, since a weight may be infinite.
    const bool gathers_zeros = chain.gather->GetAttrs().Number(kFill) == 0;
    return !(is_plain_sum && gathers_zeros && chain.product == nullptr);
  }

  // The `bounds` for one op that takes the indices of both steps. If the steps differ, RowsOf first
  // resolves their indices to row numbers, which these bounds then pass unchanged.
  static Bounds SharedBounds(const Step& a, const Step& b) {
    const bool are_plain = a.plan.index.IsIndexTheRow() && b.plan.index.IsIndexTheRow();
    if (are_plain && BoundsOf(a) == BoundsOf(b)) return BoundsOf(a);
    const bool skips = BoundsOf(a) == Bounds::kSkip || BoundsOf(b) == Bounds::kSkip;
    return skips ? Bounds::kSkip : Bounds::kError;
  }

  // The rows that `step` addresses, as indices of `shape` for an op with `bounds`. If the step's
  // own indices cannot serve, this adds a step that resolves them.
  Port RowsOf(const Step& step, Bounds bounds, const Shape& shape) {
    const Addressing& rows = step.plan.index;
    const Port& indices = step.inputs[IndexInput(*step.def)];
    if (rows.IsIndexTheRow() && BoundsOf(step) == bounds) return Reshaped(indices, shape);
    Shape table;
    for (int axis = 0; axis < rows.depth; ++axis) table.Append(rows.sizes[axis]);
    Attrs attrs;
    attrs.SetList(kXShape, table).Set(kScheme, Scheme::kCoordinates).Set(kBounds, BoundsOf(step));
    const Port coordinates = Reshaped(indices, {static_cast<int64_t>(rows.picks), rows.depth});
    return Reshaped(builder_.Insert("pickRows", {coordinates}, attrs), shape);
  }

  static Port TableOf(const Step& gather, size_t heads) {
    const Addressing& rows = gather.plan.index;
    return Reshaped(gather.inputs[0], ShapeOf({rows.rows, heads, rows.width / heads}));
  }

  // The chain's weights, broadcast to one for each head of each pick. Empty if it has none.
  Port WeightsOf(const Chain& chain, Shape picks) {
    if (chain.product == nullptr) return {};
    Port weights = chain.product->inputs[chain.weights_slot];
    picks.Append(static_cast<int64_t>(chain.heads));
    if (weights.tensor.size() != picks.Count()) {
      const Shape& shape = chain.product->result().shape;
      const int missing = shape.rank() - weights.tensor.rank();
      Shape actual;
      Shape wanted;
      for (int axis = 0; axis < chain.weighted_axes; ++axis) {
        actual.Append(axis < missing ? 1 : weights.tensor.shape[axis - missing]);
        wanted.Append(shape[axis]);
      }
      if (wanted.Count() < picks.Count()) {
        actual.Append(1);
        wanted.Append(static_cast<int64_t>(picks.Count() / wanted.Count()));
      }
      weights = builder_.Insert("broadcastTo", {Reshaped(weights, actual)},
                                Attrs().SetList(kShape, wanted));
    }
    return Reshaped(weights, picks);
  }

  static void Absorb(Step& step, const Chain& chain) {
    StageBuilder::Absorb(step, *chain.gather);
    if (chain.product != nullptr) StageBuilder::Absorb(step, *chain.product);
  }

  // sum(gather(a) * gather(b)) along the last axis becomes gatherDot.
  bool FuseDots(Step& step) {
    const AxisSplit split = OnlyReducedAxis(step.plan.walks[0]);
    Step* const product = ProductOf(step.inputs[0]);
    if (product == nullptr || step.plan.reduce != Reduce::kSum || split.inner != 1 ||
        !CanFuseTotal(step, product->result().dtype, product)) {
      return false;
    }
    Step* const gathers[] = {GatherOf(product->inputs[0]), GatherOf(product->inputs[1])};
    // A skipped row of zeros makes a dot of 0, unless the other row has an infinity or a NaN.
    const bool minds_skips = IsFloat(step.result().dtype);
    for (const Step* gather : gathers) {
      if (gather == nullptr || (minds_skips && BoundsOf(*gather) == Bounds::kSkip) ||
          IsNarrow(*gather) || gather->result().size() != product->result().size() ||
          gather->plan.index.width != gathers[0]->plan.index.width ||
          gather->plan.index.width % split.length != 0) {
        return false;
      }
    }
    const Addressing& rows = gathers[0]->plan.index;
    const size_t heads = rows.width / split.length;
    const Bounds bounds = SharedBounds(*gathers[0], *gathers[1]);
    const Shape picks = ShapeOf({rows.picks});
    const Cotangent cotangent = product->Is(kTakesCotangent) ? Cotangent::kFirst : Cotangent::kNone;
    Absorb(step, {gathers[0], product});
    StageBuilder::Absorb(step, *gathers[1]);
    StageBuilder::Become(step, "gatherDot",
                         {TableOf(*gathers[0], heads), RowsOf(*gathers[0], bounds, picks),
                          TableOf(*gathers[1], heads), RowsOf(*gathers[1], bounds, picks)},
                         FusedAttrs(step, bounds).Set(kCotangent, cotangent));
    return true;
  }

  // A reduction over the picks of a quantised table becomes an embeddingBag on its codes.
  bool FuseDecodedBags(Step& step) {
    const AxisSplit split = OnlyReducedAxis(step.plan.walks[0]);
    Step* const decode = builder_.SoleProducer(step.inputs[0]);
    if (decode == nullptr || !decode->Is(kDecodes) || !IsPlainTable(decode->plan.index) ||
        split.inner != decode->plan.index.width || BoundsOf(*decode) == Bounds::kSkip ||
        step.result().dtype != DType::kFloat32) {
      return false;
    }
    const auto& inputs = decode->inputs;
    Attrs attrs = decode->GetAttrs();
    attrs.given &= ~SetOf(kFill, kFillRemainder);
    StageBuilder::Absorb(step, *decode);
    StageBuilder::Become(step, "embeddingBag",
                         {inputs[0], Reshaped(inputs[3], ShapeOf({split.outer, split.length})),
                          Port(), Port(), inputs[1], inputs[2]},
                         attrs.Set(kReduce, step.plan.reduce));
    return true;
  }

  void FuseBags(Step& step) {
    const AxisSplit split = OnlyReducedAxis(step.plan.walks[0]);
    const std::optional<Chain> chain = ChainTo(step.inputs[0]);
    if (!chain || split.inner != chain->rows().width || WouldChangeResult(*chain, step) ||
        IsNarrow(*chain->gather, split.length) ||
        !CanFuseTotal(step, step.inputs[0].tensor.dtype, chain->product)) {
      return;
    }
    const Shape bags = ShapeOf({split.outer, split.length});
    BecomeBags(step, *chain, bags, WeightsOf(*chain, bags), step.plan.reduce, chain->cotangent());
  }

  // A matrix product of a row of weights with each bag's rows, which is how `torch.bmm` pools them.
  void FuseWeightedBags(Step& step) {
    const auto [rows, length, width] = step.plan.split;
    const Port weights = step.inputs[0];
    Step* const gather = builder_.SoleProducer(step.inputs[1]);
    if (rows != 1 || !GathersRows(gather) || step.GetAttrs().Flag(kTransposeB)) return;
    const Addressing& picked = gather->plan.index;
    if (picked.width != width || picked.picks != weights.tensor.size() ||
        step.result().size() / width != picked.picks / length ||
        BoundsOf(*gather) == Bounds::kSkip ||
        !CanFuseTotal(step, Promote(weights.tensor.dtype, gather->result().dtype), nullptr)) {
      return;
    }
    const Shape bags = ShapeOf({picked.picks / length, length});
    // The product has the weights first, and a bag has them second.
    const Cotangent given = step.GetAttrs().cotangent();
    const Cotangent swapped = given == Cotangent::kFirst ? Cotangent::kSecond : Cotangent::kFirst;
    BecomeBags(step, {gather}, bags, Reshaped(weights, bags), Reduce::kSum,
               given == Cotangent::kNone ? given : swapped);
  }

  void BecomeBags(Step& step, const Chain& chain, const Shape& bags, const Port& weights,
                  Reduce reduce, Cotangent cotangent) {
    const Bounds bounds = SharedBounds(*chain.gather, *chain.gather);
    Absorb(step, chain);
    StageBuilder::Become(
        step, "embeddingBag",
        {TableOf(*chain.gather, chain.heads), RowsOf(*chain.gather, bounds, bags), Port(), weights},
        FusedAttrs(step, bounds).Set(kReduce, reduce).Set(kCotangent, cotangent));
  }

  // A scatter of gathered rows becomes gatherReduce, or scatterGathered if it updates a table.
  void FuseEdges(Step& step) {
    const Addressing& to = step.plan.index;
    if (!IsPlainTable(to) || (step.Is(kByElement) && !to.IsIndexTheRow())) return;
    const bool updates = step.Is(kUpdatesInput);
    const Port& rows = step.inputs[UpdatesInput(*step.def)];
    const std::optional<Chain> chain = ChainTo(rows);
    if (!chain || chain->rows().width != to.width || chain->rows().picks != to.picks ||
        (IsNarrow(*chain->gather) && !GainsFromSorting(step, *chain)) ||
        WouldChangeResult(*chain, step) || !CanFuseTotal(step, rows.tensor.dtype, chain->product)) {
      return;
    }
    const Bounds bounds = SharedBounds(*chain->gather, step);
    const Shape edges = ShapeOf({to.picks});
    const Port x = TableOf(*chain->gather, chain->heads);
    const Port starts = RowsOf(*chain->gather, bounds, edges);
    const Port ends = RowsOf(step, bounds, edges);
    const Port weights = WeightsOf(*chain, edges);
    Attrs attrs =
        FusedAttrs(step, bounds).Set(kReduce, step.plan.reduce).Set(kCotangent, chain->cotangent());
    Absorb(step, *chain);
    if (updates) {
      const Port target =
          Reshaped(step.inputs[0], ShapeOf({to.rows, chain->heads, to.width / chain->heads}));
      attrs.Set(kIncludeSelf, StartOfUpdate(step.GetAttrs()) == Start::kSelf);
      StageBuilder::Become(step, "scatterGathered", {target, x, starts, ends, weights}, attrs);
      step.note.op = "gatherReduce";
      return;
    }
    CopyAttrs(step, {kFill, kFillRemainder}, attrs);
    StageBuilder::Become(step, "gatherReduce", {x, starts, ends, weights},
                         attrs.Set(kCount, to.rows));
  }

  StageBuilder& builder_;
  bool is_on_wasm_;
};

}  // namespace

void FuseChains(StageBuilder& builder, bool is_on_wasm) {
  ChainFuser fuser(builder, is_on_wasm);
  builder.Rewrite([&](Step& step) { fuser.Visit(step); });
}

}  // namespace strew
