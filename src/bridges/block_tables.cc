#include "bridges/block_tables.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/threads.h"
#include "indexing/addressing.h"
#include "indexing/rows.h"
#include "kernels/block_codes.h"
#include "ops/registry.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;

// Without the attribute `shape`, the last axis doubles.
void PlanUnpack(const Call& call, Plan& plan) {
  if (call.attrs.Has(kShape)) {
    const Shape& shape = TakeOutputShape(call, kShape, plan);
    if (call[0].bytes() == (shape.Count() + 1) / 2) return;
    Fail(Code::kShape, "{} bytes do not fit 4-bit codes of shape {}", call[0].bytes(), shape);
  }
  Shape& shape = plan.shape() = call[0].shape;
  int64_t& last = shape[NormalizeAxis(-1, shape)];
  if (last != kUnknown) last *= 2;
}

void RunUnpack(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor& out = outputs[0].Writable();
  UnpackNibbles(call[0].data(), 0, out.size(), IsSignedInteger(plan.dtype()), out.data());
}

constexpr OpDef kUnpack = {.name = "unpack",
                           .inputs = kOnlyX,
                           .outputs = kResult<FirstInputType>,
                           .optional = SetOf(kShape),
                           .traits = Traits(Trait::kUnpacks),
                           .plan = PlanUnpack,
                           .run = RunUnpack};

// The two ops that decode take these inputs. If the codes are packed, `xShape` is their shape once
// unpacked. With blocks, `count` is their size and `axes` holds their axis.
enum Slot : uint8_t { kCodes, kScales, kZeros, kIndices };
constexpr std::initializer_list<Input> kDecodeInputs = {
    {"codes"}, {"scales"}, {"zeroPoints"}, {"indices", Role::kIndices, Arity::kOptional}};

const Shape& ShapeOfCodes(const Call& call) {
  return call.attrs.Has(kXShape) ? call.attrs.List(kXShape) : call[kCodes].shape;
}

int BlockAxis(const Call& call) {
  return NormalizeAxis(call.attrs.List(kAxes)[0], ShapeOfCodes(call));
}

bool MayBeLone(const Shape& shape) {
  return std::ranges::all_of(shape, [](int64_t size) { return SizesAgree(size, 1); });
}

// The axis of `codes` along which broadcast scales vary: their first whose size is not 1.
int VaryingAxis(const Shape& codes, const Shape& scales) {
  const auto* varying = std::ranges::find_if(scales, [](int64_t size) { return size != 1; });
  return codes.rank() - static_cast<int>(scales.end() - varying);
}

void CheckScales(const Call& call) {
  const Shape& codes = ShapeOfCodes(call);
  const Shape& scales = call[kScales].shape;
  if (const int64_t block = call.attrs.Integer(kCount); block > 0) {
    Shape needed = codes;
    int64_t& blocks = needed[BlockAxis(call)];
    if (blocks != kUnknown) blocks = (blocks + block - 1) / block;
    if (!ShapesAgree(scales, needed)) {
      Fail(Code::kShape, "the scales have shape {}, but blocks of {} in codes of shape {} need {}",
           scales, block, codes, needed);
    }
  } else if (scales.IsKnown() && scales.Count() != 1) {
    const int axis = VaryingAxis(codes, scales);
    if (axis < 0 || !SizesAgree(codes[axis], static_cast<int64_t>(scales.Count())) ||
        std::ranges::count(scales, 1) != scales.rank() - 1) {
      Fail(Code::kShape, "the scales have shape {}, but need to lie along one axis of shape {}",
           scales, codes);
    }
  }
  if (const Shape& zeros = call[kZeros].shape; !MayBeLone(zeros) && !ShapesAgree(zeros, scales)) {
    Fail(Code::kShape, "the zero points have shape {}, but the scales {}", zeros, scales);
  }
}

void PlanDecode(const Call& call, Plan& plan) {
  CheckScales(call);
  plan.shape() = ShapeOfCodes(call);
  if (const Tensor* indices = call.Optional(kIndices)) {
    plan.shape() =
        AddressAxis(ShapeOfCodes(call), indices->shape, call.attrs.Integer(kAxis), 0, plan.index);
  }
}

RowValues ValuesOf(const Tensor& values) {
  return {values.data(), values.dtype, values.size() == 1};
}

BlockCodes TableOf(const Call& call) {
  const Shape& shape = ShapeOfCodes(call);
  BlockCodes table{call[kCodes].data(), call[kCodes].dtype, call.attrs.Has(kXShape)};
  table.scales = ValuesOf(call[kScales]);
  table.zeros = ValuesOf(call[kZeros]);
  if (table.scales.is_lone) {
    table.length = table.block = shape.Count();
  } else if (const int64_t block = call.attrs.Integer(kCount); block > 0) {
    const AxisSplit split = SplitAt(shape, BlockAxis(call));
    table.length = split.length;
    table.inner = split.inner;
    table.block = static_cast<size_t>(std::min<int64_t>(block, shape[BlockAxis(call)]));
    table.plane_stride = (split.length - 1) / table.block + 1;
  } else {
    // All that follows the varying axis is one block.
    const AxisSplit split = SplitAt(shape, VaryingAxis(shape, call[kScales].shape));
    table.length = split.length * split.inner;
    table.block = split.inner;
  }
  return table;
}

void RunDecodeAll(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  const Tensor& out = outputs[0].Writable();
  if (out.size() == 0) return;
  const BlockCodes table = TableOf(call);
  ParallelFor(out.size(), sizeof(float), [&](size_t begin, size_t end) {
    DecodeBlocks(table, begin, end - begin, out.data<float>() + begin);
  });
}

void RunDecodePicked(const Call& call, const Plan& plan, Tensor* outputs) {
  const Addressing& index = plan.index;
  const Rows rows = ResolveRows(call[kIndices], "indices", index, call.attrs.bounds());
  const Tensor& out = outputs[0].Writable();
  if (out.size() == 0) return;
  const BlockCodes table = TableOf(call);
  ParallelFor(index.planes * index.picks, uint64_t{index.width} * sizeof(float),
              [&](size_t begin, size_t end) {
                for (size_t at = begin; at < end; ++at) {
                  const size_t row = at / index.picks * index.rows + rows.data[at % index.picks];
                  DecodeBlocks(table, row * index.width, index.width,
                               out.data<float>() + at * index.width);
                }
              });
}

constexpr OpDef kDecodeAll = {.name = "dequantizeBlocks",
                              .inputs = kDecodeInputs,
                              .outputs = kResult<Float32Type>,
                              .optional = SetOf(kXShape, kCount, kAxes),
                              .traits = Traits(Trait::kUnpacks),
                              .plan = PlanDecode,
                              .run = RunDecodeAll};

// Its `bounds` is never 'skip', which no framework's lookup has.
constexpr OpDef kDecodePicked = {.name = "gatherBlocks",
                                 .inputs = kDecodeInputs,
                                 .outputs = kResult<Float32Type>,
                                 .optional = SetOf(kXShape, kCount, kAxes, kAxis, kBounds),
                                 .plan = PlanDecode,
                                 .run = RunDecodePicked};

// Starts the form of the op that gives `whole` which decodes only what `indices` pick.
Conversion& StartDecodePicked(Conversion& c, ValueId whole, ValueId indices) {
  const Operation& decode = *c.ProducerOf(whole);
  const Attrs& attrs = decode.GetAttrs();
  const Array<Operand>& inputs = decode.operands;
  c.Start(kDecodePicked,
          {inputs[kCodes].value, inputs[kScales].value, inputs[kZeros].value, indices});
  for (const Operand& operand : inputs) {
    if (operand.reading != Reading::kInput) c.Read(operand.attr, operand.reading, operand.value);
  }
  if (attrs.Has(kXShape)) c.SetList(kXShape, attrs.List(kXShape));
  if (attrs.Has(kCount)) c.Set(kCount, attrs.Integer(kCount)).SetList(kAxes, attrs.List(kAxes));
  return c;
}

}  // namespace

void AddPackedConstant(Graph& graph, const String& name, const Tensor& bytes, const Shape& shape) {
  Graph::Transaction transaction(graph);
  Operation unpack;
  unpack.def = &kUnpack;
  unpack.operands.push_back({graph.AddConstant({}, bytes, kDefaultLayout)});
  unpack.SetAttrs(Attrs().SetList(kShape, shape));
  graph.AddOperation(std::move(unpack), {&name, 1});
  transaction.Commit();
}

ValueId Unpacked(Conversion& c, ValueId bytes) { return c.Start(kUnpack, {bytes}).Temporary(); }

bool IsUnpacked(const Conversion& c, ValueId codes) {
  const Operation* producer = c.ProducerOf(codes);
  return producer != nullptr && producer->def == &kUnpack;
}

// Where a table is tied to a layer's weights, exporters reshape its bytes for the lookup.
bool MayHoldUnpacked(const Conversion& c, ValueId codes) {
  const Operation* producer = c.ProducerOf(codes);
  if (producer != nullptr && producer->def == FindOp("reshape"))
    producer = c.ProducerOf(producer->operands[0].value);
  return producer != nullptr;
}

Conversion& StartDecodeBlocks(Conversion& c, ValueId codes, ValueId scale, ValueId zero,
                              Blocks blocks) {
  if (zero == kNone) zero = c.Constant(0, DType::kFloat32);
  const bool is_packed = IsUnpacked(c, codes);
  c.Start(kDecodeAll, {is_packed ? c.ProducerOf(codes)->operands[0].value : codes, scale, zero});
  if (is_packed) c.Read(kXShape, Reading::kShape, codes);
  // Any block that is at least as long as its axis means the same.
  if (blocks.size > 0) c.Set(kCount, std::min(blocks.size, kMaxDim)).SetList(kAxes, {blocks.axis});
  return c;
}

Conversion& StartLookup(Conversion& c, ValueId table, ValueId indices, int64_t axis,
                        Bounds bounds) {
  // Files have a cast or two here. The limit keeps a long chain from being copied for each lookup.
  constexpr size_t kMostCasts = 4;
  Array<DType> casts;
  ValueId source = table;
  const Operation* producer = c.ProducerOf(source);
  while (producer != nullptr && producer->def->Is(Trait::kConverts) && casts.size() < kMostCasts) {
    casts.push_back(c.dtype(source));
    source = producer->operands[0].value;
    producer = c.ProducerOf(source);
  }
  const bool decodes = producer != nullptr && producer->def == &kDecodeAll;
  (decodes ? StartDecodePicked(c, source, indices) : c.Start("gather", {table, indices}))
      .Read(kAxis, Reading::kElement, c.Constant(axis, DType::kInt64))
      .Set(kBounds, bounds);
  if (!decodes) return c;
  for (const DType dtype : std::views::reverse(casts))
    c.Start("cast", {c.Temporary()}).Set(kDType, dtype);
  return c;
}

}  // namespace strew
