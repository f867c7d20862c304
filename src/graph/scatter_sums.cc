// Forces on both ends of a spring, normals on the three corners of a face, and the gradients of
// several gathers are all written as a sum of scatters. Run as written, each scatter has a table to
// clear, to keep in cache and to add. This pass finds the terms of such a sum, and puts the picks
// of its scatters side by side, so that one loop adds them all to one table.
#include "graph/scatter_sums.h"

#include <algorithm>
#include <utility>

#include "ops/integer_totals.h"
#include "ops/registry.h"
#include "ops/rules.h"
#include "ops/scatters.h"
#include "regions/columns.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

// The terms of a sum all stay in memory until its last step, so a long sum is taken in pieces.
constexpr int32_t kLargestSubtree = 24;

// Whether the step adds narrow rows to a table, or to zeros, and can fail only for a bad index.
bool AddsNarrowRows(const Step& step) {
  const Addressing& rows = step.plan.index;
  if (!step.IsPlainScatter() || step.plan.reduce != Reduce::kSum || !IsPlainTable(rows) ||
      (step.Is(kByElement) && !rows.IsIndexTheRow()) || rows.depth >= kMaxRank ||
      rows.width > kWidestNarrowRow / 2 || rows.picks > kMaxDim / kWidestNarrowRow) {
    return false;
  }
  const DType dtype = step.result().dtype;
  const bool adds = step.Is(kUpdatesInput) ? StartOfUpdate(step.GetAttrs()) == Start::kSelf
                                           : FillOf(step.GetAttrs(), dtype) == 0;
  // An exact total must fail if it does not fit, even where the whole sum would.
  return adds && step.inputs[UpdatesInput(*step.def)].tensor.dtype == dtype &&
         !(IsTotal(*step.def) && MustBeExact(*StepCall(step), step.plan));
}

struct Addend {
  Port value;
  bool is_negative = false;
};

// Scatters that become one. Each has an entry in `indices` and in `updates`, unless it has the same
// indices as an earlier one. Then the two updates are added first.
struct Batch {
  Array<Step*> scatters;
  Array<Port> indices;
  Array<Array<Addend>> updates;

  bool Takes(const Step& scatter) const {
    const Step& first = *scatters[0];
    const Addressing& a = first.plan.index;
    const Addressing& b = scatter.plan.index;
    const size_t widest = std::max<size_t>(a.width, a.depth);
    return a.picks == b.picks && a.width == b.width && a.depth == b.depth &&
           std::ranges::equal(a.sizes, b.sizes) &&
           first.GetAttrs().bounds() == scatter.GetAttrs().bounds() &&
           indices[0].tensor.dtype == scatter.inputs[IndexInput(*scatter.def)].tensor.dtype &&
           (indices.size() + 1) * widest <= kWidestNarrowRow;
  }
};

class SumMerger {
 public:
  explicit SumMerger(StageBuilder& builder) : builder_(builder) {
    for (const auto& step : builder.steps) Measure(*step);
  }

  void Visit(Step& step) {
    const StageBuilder::Usage& usage = builder_[step.outputs[0].slot];
    if (usage.sum_steps < 2 || usage.is_inside_sum) return;
    shape_ = step.result().shape;
    others_.clear();
    batches_.clear();
    inner_.clear();
    Collect(step, false);
    if (std::ranges::any_of(batches_, [](const Batch& batch) { return batch.scatters.size() > 1; }))
      Rebuild(step);
  }

 private:
  bool IsAddition(const Step& step) const {
    return step.Is(kSum) || step.def == subtract_ || step.def == negate_;
  }

  // How many of a step's first inputs are terms of its sum.
  static size_t CountAddends(const Step& step) {
    return !step.Is(kScatter) ? step.inputs.size() : step.Is(kUpdatesInput) ? 1 : 0;
  }

  // Joins a step to the sums of scatters that only it reads.
  void Measure(const Step& step) {
    const Tensor& sum = step.result();
    if (step.note.on_gpu || SizeOf(sum.dtype) < 4 || !(IsAddition(step) || AddsNarrowRows(step)))
      return;
    const std::span addends(step.inputs.data(), CountAddends(step));
    if (std::ranges::any_of(addends, [&](const Port& x) { return x.tensor.dtype != sum.dtype; }))
      return;
    int32_t below = 0;
    for (const Port& port : addends) {
      const Step* const producer = builder_.SoleProducer(port);
      StageBuilder::Usage& usage = builder_[port.slot];
      if (producer == nullptr || usage.sum_steps == 0 || usage.sum_steps > kLargestSubtree ||
          port.tensor.size() != sum.size()) {
        continue;
      }
      // A term that is broadcast only means the same under the same shape.
      const bool is_plain_scatter = producer->Is(kScatter) && !producer->Is(kUpdatesInput);
      if (!is_plain_scatter && producer->result().shape != sum.shape) continue;
      usage.is_inside_sum = true;
      below += usage.sum_steps;
    }
    if (below > 0 || step.Is(kScatter)) builder_[step.outputs[0].slot].sum_steps = below + 1;
  }

  void Collect(Step& step, bool is_negative) {
    for (size_t slot = 0; slot < CountAddends(step); ++slot) {
      const Port& port = step.inputs[slot];
      const bool flips = step.def == negate_ || (step.def == subtract_ && slot == 1);
      if (builder_[port.slot].is_inside_sum) {
        Collect(*builder_[port.slot].producer, is_negative != flips);
      } else {
        const bool is_full = port.tensor.size() == shape_.Count();
        others_.push_back({is_full ? Reshaped(port, shape_) : port, is_negative != flips});
      }
    }
    if (!step.Is(kScatter)) return void(inner_.push_back(&step));
    Batch* batch = std::ranges::find_if(batches_, [&](const Batch& x) { return x.Takes(step); });
    if (batch == batches_.end()) batch = &batches_.emplace_back();
    batch->scatters.push_back(&step);
    const Port& indices = step.inputs[IndexInput(*step.def)];
    const size_t at =
        std::ranges::find(batch->indices, indices.slot, &Port::slot) - batch->indices.begin();
    if (at == batch->indices.size()) {
      batch->indices.push_back(indices);
      batch->updates.emplace_back();
    }
    batch->updates[at].push_back({step.inputs[UpdatesInput(*step.def)], is_negative});
  }

  Port Sum(const Array<Addend>& terms) {
    Port sum = terms[0].value;
    if (terms[0].is_negative) sum = builder_.Insert("neg", {sum}, {});
    for (const Addend& term : std::span(terms).subspan(1))
      sum = builder_.Insert(term.is_negative ? "sub" : "add", {sum, term.value}, {});
    return sum;
  }

  // Interleaves the parts, each of which has `picks` rows of `width` elements, or is a scalar.
  Port Interleave(Array<Port> parts, size_t picks, size_t width) {
    const Shape shape = ShapeOf({picks, width});
    for (Port& part : parts) {
      if (part.tensor.size() != shape.Count())
        part = builder_.Insert("broadcastTo", {part}, Attrs().SetList(kShape, shape));
      part = Reshaped(part, shape);
    }
    if (parts.size() == 1) return parts[0];
    return Reshaped(builder_.Insert("concat", parts, Attrs().Set(kAxis, 1)),
                    ShapeOf({picks * parts.size(), width}));
  }

  // Adds the scatter for a batch. It goes into `target`, or into zeros if that is empty.
  Port Scatter(Batch& batch, const Port& target) {
    const Step& first = *batch.scatters[0];
    const Addressing& rows = first.plan.index;
    Array<Port> parts;
    for (Array<Addend>& terms : batch.updates) {
      for (Addend& term : terms) {
        if (term.value.tensor.rank() > 0)
          term.value = Reshaped(term.value, ShapeOf({rows.picks, rows.width}));
      }
      parts.push_back(Sum(terms));
    }
    const Port updates = Interleave(std::move(parts), rows.picks, rows.width);
    const Port indices = Interleave(batch.indices, rows.picks, rows.depth);
    Shape table;
    for (int axis = 0; axis < rows.depth; ++axis) table.Append(rows.sizes[axis]);
    table.Append(static_cast<int64_t>(rows.width));
    Attrs attrs;
    attrs.Set(kBounds, first.GetAttrs().bounds());
    const Port result =
        target.slot == kNone
            ? builder_.Insert("scatterNd", {indices, updates}, attrs.SetList(kShape, table))
            : builder_.Insert("scatterNdUpdate", {Reshaped(target, table), indices, updates},
                              attrs.Set(kReduce, Reduce::kSum));
    for (Step* scatter : batch.scatters) StageBuilder::Absorb(*builder_.steps.back(), *scatter);
    return Reshaped(result, shape_);
  }

  void Rebuild(Step& root) {
    const size_t first_added = builder_.steps.size();
    Port target;
    if (others_.size() == 1 && !others_[0].is_negative &&
        others_[0].value.tensor.size() == shape_.Count()) {
      target = others_[0].value;
      others_.clear();
    }
    // With many picks, the batches have a table each, and so can share a region. With few, it
    // matters more that the table is made only once.
    Array<Addend> terms;
    for (Batch& batch : batches_) {
      const Addressing& rows = batch.scatters[0]->plan.index;
      if (!terms.empty() && rows.picks * batch.indices.size() < rows.rows) {
        terms.back().value = Scatter(batch, terms.back().value);
      } else {
        terms.push_back({Scatter(batch, std::exchange(target, {}))});
      }
    }
    terms.Append(others_);
    Sum(terms);
    for (Step* step : inner_) StageBuilder::Absorb(*builder_.steps.back(), *step);
    for (size_t at = first_added; at < builder_.steps.size(); ++at)
      builder_.steps[at]->note.reason = root.note.reason;
    builder_.BecomeLastInserted(root);
  }

  StageBuilder& builder_;
  const OpDef* const subtract_ = FindOp("sub");
  const OpDef* const negate_ = FindOp("neg");

  // The sum that is being visited.
  Shape shape_;
  Array<Batch> batches_;
  Array<Addend> others_;  // The terms that are not scatters.
  Array<Step*> inner_;    // Its additions, subtractions and negations.
};

// One scatter of `concat([a, b])` by `concat([i, j])` is another way to write such a sum. A region
// cannot compute parts that follow each other, so this puts them side by side instead.
void InterleaveConcatenated(StageBuilder& builder, Step& step) {
  const Addressing& rows = step.plan.index;
  if (!step.IsPlainScatter() || step.note.on_gpu || !IsPlainTable(rows) ||
      step.plan.reduce == Reduce::kReplace || step.plan.reduce == Reduce::kProd) {
    return;
  }
  Step* const concats[] = {builder.SoleProducer(step.inputs[IndexInput(*step.def)]),
                           builder.SoleProducer(step.inputs[UpdatesInput(*step.def)])};
  for (const Step* concat : concats) {
    if (concat == nullptr || concat->def != FindOp("concat") || concat->note.on_gpu) return;
    const size_t parts = concat->inputs.size();
    const size_t size = concat->result().size();
    const auto is_equal_part = [&](const Port& part) { return part.tensor.size() * parts == size; };
    if (concat->plan.split.outer != 1 || parts != concats[0]->inputs.size() ||
        rows.picks % parts != 0 || size / (rows.picks / parts) > kWidestNarrowRow ||
        !std::ranges::all_of(concat->inputs, is_equal_part)) {
      return;
    }
  }
  for (Step* concat : concats) {
    Array<Port> parts = concat->inputs;
    const size_t picks = rows.picks / parts.size();
    for (Port& part : parts) part = Reshaped(part, ShapeOf({picks, part.tensor.size() / picks}));
    StageBuilder::Become(*concat, "concat", parts, Attrs().Set(kAxis, 1));
  }
}

}  // namespace

void MergeScatterSums(StageBuilder& builder) {
  for (const auto& step : builder.steps) InterleaveConcatenated(builder, *step);
  SumMerger merger(builder);
  builder.Rewrite([&](Step& step) { merger.Visit(step); });
}

}  // namespace strew
