// Bridges for PaddlePaddle and Paddle-Lite. Slots have names, and negative indices count from the
// end.
#include <cstring>

#include "bridges/conversion.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum DType;

// Paddle takes row numbers as a scalar, a list, or a column that stands for a list.
void PlanRowIndex(const Call& call, Plan& plan) {
  const Shape& shape = call[0].shape;
  if (shape.rank() > 2 || (shape.rank() == 2 && !SizesAgree(shape[1], 1))) {
    Fail(Code::kShape, "the index has shape {}, but needs [], [K] or [K, 1]", shape);
  }
  plan.shape().Append(shape, 0, shape.rank() > 0 ? 1 : 0);
}

// Appends axes of size 1 to the operand of lower rank, so that broadcasting aligns it with `axis`
// of the other.
void PlanAlign(const Call& call, Plan& plan) {
  const Shape& other = call.attrs.List(Attr::kYShape);
  Shape& shape = plan.shape() = call[0].shape;
  const int room = other.rank() - shape.rank();
  if (room < 0 || (room == 0 && ShapesAgree(shape, other))) return;
  const int64_t requested = call.attrs.Integer(Attr::kAxis);
  const int64_t axis = requested < 0 ? room + requested + 1 : requested;
  if (axis < 0 || axis > room) {
    Fail(Code::kShape, "axis is {}, but shape {} fits into {} only at axes 0 to {}", requested,
         shape, other, room);
  }
  for (int64_t padded = axis; padded < room; ++padded) shape.Append(1);
}

// Paddle's XShape output: an empty tensor of shape [0, ...x], which records the shape of x.
void PlanXShape(const Call& call, Plan& plan) {
  plan.shape() = {0};
  plan.shape().Append(call[0].shape);
}

// Passes the table on. But if it is empty and every id is padding, it gives one row of zeros, so
// that the gather of row 0 below succeeds.
void PlanTableForPadding(const Call& call, Plan& plan) {
  Shape& shape = plan.shape() = call[0].shape;
  if (shape.rank() > 0 && shape[0] == 0) shape[0] = kUnknown;
}

void RunTableForPadding(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = call[0];
  if (plan.shape().IsKnown() || std::memchr(call[1].data(), 0, call[1].size()) != nullptr) return;
  outputs[0].shape[0] = 1;
  outputs[0] = Filled(plan.dtype(), outputs[0].shape, 0);
}

constexpr OpDef kTableForPadding = {.name = "tableForPadding",
                                    .inputs = {{"table"}, {"isPadding"}},
                                    .outputs = kResult<FirstInputType>,
                                    .traits = Traits(Trait::kShapeFromValues),
                                    .plan = PlanTableForPadding,
                                    .run = RunTableForPadding};
constexpr OpDef kRowIndex = ViewOp("rowIndex", PlanRowIndex);
constexpr OpDef kAlign = ViewOp("align", PlanAlign, SetOf(Attr::kAxis, Attr::kYShape));
constexpr OpDef kXShape = {
    .name = "xShape",
    .inputs = kOnlyX,
    .outputs = kResult<FirstInputType>,
    .plan = PlanXShape,
    .run = [](const Call&, const Plan&, Tensor* outputs) { outputs[0].Writable(); }};

ValueId Index(Conversion& c, const char* slot) {
  return c.Typed(c.Input(slot), slot, {kInt32, kInt64});
}

ValueId RowIndex(Conversion& c, const char* slot) {
  const ValueId index = Index(c, slot);
  if (c.value(index).has_rank && c.value(index).tensor.rank() < 2) return index;
  return c.Start(kRowIndex, {index}).Temporary();
}

Conversion& StartIndexed(Conversion& c, std::initializer_list<ValueId> inputs) {
  return c.Start(c.op(), inputs).Set(Attr::kBounds, Bounds::kFromEnd);
}

// The size of the first axis, if the graph knows it.
int64_t RowsOf(const Conversion& c, ValueId id) {
  const Value& value = c.value(id);
  return value.has_rank && value.tensor.rank() > 0 ? value.tensor.shape[0] : kUnknown;
}

// Starts a gather or its gradient. The input Axis overrides the attribute.
Conversion& StartAlongAxis(Conversion& c, ValueId data) {
  // With `overwrite`, old versions of Paddle dropped duplicates from the gradient. That is a bug,
  // so the attribute is ignored.
  c.Attribute("overwrite");
  return StartIndexed(c, {data, RowIndex(c, "Index")})
      .Copy(Attr::kAxis, "axis")
      .Read(Attr::kAxis, Reading::kElement, c.NextInput("Axis"));
}

void Gather(Conversion& c) { StartAlongAxis(c, c.Input("X")).Bind("Out"); }

void GatherGrad(Conversion& c) {
  StartAlongAxis(c, c.Input("Out@GRAD"))
      .Read(Attr::kXShape, Reading::kShape, c.Input("X"))
      .Bind("X@GRAD");
}

void GatherNd(Conversion& c) { StartIndexed(c, {c.Input("X"), Index(c, "Index")}).Bind("Out"); }

void Scatter(Conversion& c) {
  const ValueId ids = RowIndex(c, "Ids");
  ValueId updates = c.Input("Updates");
  // Updates past the last id are ignored.
  if (RowsOf(c, ids) == kUnknown || RowsOf(c, ids) != RowsOf(c, updates)) {
    updates = c.Start("slice", {updates})
                  .SetList(Attr::kBegin, {})
                  .Read(Attr::kEnd, Reading::kShape, ids)
                  .Temporary();
  }
  StartIndexed(c, {c.Input("X"), ids, updates});
  if (!c.Flag("overwrite", true)) c.Set(Attr::kReduce, Reduce::kSum).Set(Attr::kIncludeSelf, false);
  c.Bind("Out");
}

void ScatterNdAdd(Conversion& c) {
  StartIndexed(c, {c.Input("X"), Index(c, "Index"), c.Input("Updates")})
      .Set(Attr::kReduce, Reduce::kSum)
      .Bind("Out");
}

void LookupTable(Conversion& c) {
  ValueId table = c.Input("W");
  const ValueId ids = Index(c, "Ids");
  c.Expect("is_distributed", 0);
  // Paddle sets remote_prefetch for any sparse embedding, but fetches rows only if `epmap` lists
  // servers. A list of strings arrives as text, and an empty list as no numbers.
  const Entry* servers = c.Attribute("epmap");
  if (c.Flag("remote_prefetch", false) && servers != nullptr && !servers->numbers.storage)
    Fail(Code::kGraph, "remote_prefetch from the servers in epmap is not supported");
  // Saved models carry these, which matter only to a distributed table.
  for (const char* name :
       {"height_sections", "table_names", "slot", "entry", "entry_config", "table_class"})
    c.Attribute(name);
  const int64_t padding = c.Integer("padding_idx", -1);
  if (padding == -1) return c.Start("gather", {table, ids}).Bind("Out");

  // The padding id need not be a valid row, so row 0 is gathered instead, and then replaced by
  // zeros. The constant is a bool because that promotes to any dtype.
  const ValueId zero = c.Constant(0, kBool);
  const ValueId is_padding = c.Start("equal", {ids, c.Constant(padding, kInt64)}).Temporary();
  const ValueId safe_ids = c.Start("where", {is_padding, zero, ids}).Temporary();
  if (RowsOf(c, table) <= 0) table = c.Start(kTableForPadding, {table, is_padding}).Temporary();
  const ValueId rows = c.Start("gather", {table, safe_ids}).Temporary();
  const ValueId mask = c.Start(kAlign, {is_padding})
                           .Set(Attr::kAxis, 0)
                           .Read(Attr::kYShape, Reading::kShape, rows)
                           .Temporary();
  c.Start("where", {mask, zero, rows}).Bind("Out");
}

ValueId Aligned(Conversion& c, ValueId operand, ValueId other) {
  for (const char* scale : {"Scale_x", "Scale_y", "Scale_out"}) c.Expect(scale, 1);
  if (c.Integer("axis", -1) == -1) return operand;
  return c.Start(kAlign, {operand})
      .Copy(Attr::kAxis, "axis")
      .Read(Attr::kYShape, Reading::kShape, other)
      .Temporary();
}

void Add(Conversion& c) {
  const ValueId x = c.Input("X");
  const ValueId y = c.SameType(c.Input("Y"), x);
  c.Start("add", {Aligned(c, x, y), Aligned(c, y, x)}).Bind("Out");
}

void AddGrad(Conversion& c) {
  const ValueId operands[] = {c.Input("X"), c.Input("Y")};
  const ValueId x = Aligned(c, operands[0], operands[1]);
  const ValueId y = Aligned(c, operands[1], operands[0]);
  const ValueId sums = c.Start("addGrad", {c.Input("Out@GRAD")})
                           .Read(Attr::kXShape, Reading::kShape, x)
                           .Read(Attr::kYShape, Reading::kShape, y)
                           .Temporary();
  for (int side = 0; side < 2; ++side) {
    const char* slot = side == 0 ? "X@GRAD" : "Y@GRAD";
    if (c.HasOutput(slot)) c.StartReshapeLike(sums + side, operands[side]).Bind(slot);
  }
}

void Reshape(Conversion& c) {
  const ValueId x = c.Input("X");
  const ValueId whole = c.NextInput("Shape");
  const Tensor* attribute = c.Numbers("shape");
  c.Start("reshape", {x});
  if (ValueId size = c.NextInput("ShapeTensor"); size != kNone) {
    for (; size != kNone; size = c.NextInput("ShapeTensor")) {
      c.Read(Attr::kShape, Reading::kElement, size);
    }
  } else if (whole != kNone) {
    c.Read(Attr::kShape, Reading::kIntegers, whole);
  } else if (attribute != nullptr) {
    c.Copy(Attr::kShape, "shape");
  } else {
    Fail(Code::kGraph, "it needs a new shape: input ShapeTensor or Shape, or attribute shape");
  }
  c.Bind("Out");
  if (c.HasOutput("XShape")) c.Start(kXShape, {x}).Bind("XShape");
}

constexpr Bridge kBridges[] = {
    {"elementwise_add", Add},
    {"elementwise_add_grad", AddGrad},
    {"gather", Gather, "gather"},
    {"gather_grad", GatherGrad, "gatherGrad"},
    {"gather_nd", GatherNd, "gatherNd"},
    {"lookup_table_v2", LookupTable},
    {"reshape", Reshape},
    {"reshape2", Reshape},
    {"scatter", Scatter, "scatter"},
    {"scatter_nd_add", ScatterNdAdd, "scatterNdUpdate"},
};

constexpr const char* kBookkeeping[] = {
    "op_role",         "op_role_var",   "op_namescope",  "op_callstack",  "op_device",
    "use_mkldnn",      "use_onednn",    "use_cudnn",     "use_quantizer", "mkldnn_data_type",
    "with_quant_attr", "x_data_format", "y_data_format", "is_test",       "is_sparse",
    "inplace",         "trainer_id",    "grad_inplace"};

}  // namespace

extern const Framework kPaddle = {"paddle", kBridges, kBookkeeping};

}  // namespace strew
