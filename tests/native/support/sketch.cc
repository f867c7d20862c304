#include "support/sketch.h"

#include <algorithm>
#include <sstream>

#include "bridges/bridge.h"
#include "dense/map.h"
#include "graph/add_op.h"
#include "regions/layout.h"
#include "support/checks.h"

namespace strew::test {
namespace {

using enum Attr;

// What a bridge may take but does not ask for.
constexpr std::string_view kOptionalInputs[] = {"1", "2", "3", "4", "Axis", "Shape", "ShapeTensor"};
constexpr std::string_view kOptionalOutputs[] = {"X@GRAD", "Y@GRAD", "XShape"};
constexpr std::string_view kAttributes[] = {
    "axis",   "axes",       "batch_dims",  "reduction", "keepdims", "noop_with_empty_axes",
    "opset",  "allowzero",  "perm",        "start",     "end",      "to",
    "value",  "value_ints", "value_float", "alpha",     "beta",     "transA",
    "transB", "overwrite",  "padding_idx", "shape",     "new_shape"};

Tensor TensorOf(const Dims& values, const Shape& shape) {
  const Tensor tensor = Tensor::Allocate(DType::kInt64, shape);
  std::ranges::copy(values, tensor.data<int64_t>());
  return tensor;
}

}  // namespace

std::string Listing(const Graph& graph) {
  std::string text;
  for (ValueId id = 0; id < graph.size(); ++id) {
    const Node& node = graph.node(id);
    const Value& value = graph.value(id);
    text += Format("\n{}: {} {} {} {}", node.name, kNodeKindNames[static_cast<int>(node.kind)],
                   value.tensor.dtype, value.has_rank ? Piece(value.tensor.shape) : "null",
                   node.layout);
    if (node.operation == kNone) continue;
    const Operation& operation = graph.operations()[node.operation];
    text += Format(" {} {}", operation.label, operation.def->name);
    for (const ValueId source : graph.SourcesOf(id)) text += Format(" {}", graph.node(source).name);
  }
  return text;
}

std::optional<Error> Sketch::Try(Step step) {
  const std::string before = Listing(graph_);
  std::optional<Error> error = ErrorOf([&] { step(graph_); });
  if (error) {
    Require(Listing(graph_) == before, "a refused call changes nothing");
  } else {
    steps_.push_back(std::move(step));
    eager_.resize(graph_.size());
  }
  return error;
}

String Sketch::NewName(bool may_rebind) {
  // The second is the name that a rebound "h" would like to retire under.
  if (may_rebind && choose_.OneIn(4)) return choose_.Among({"h", "h", "h_var_1", "n0"});
  return Format("n{}", graph_.size());
}

ValueId Sketch::AddLeaf(Argument operand) {
  if (!operand.tensor.storage) Populate(operand, random_, choose_.OneIn(8));
  const Tensor& tensor = operand.tensor;
  const String name = NewName(false);
  const bool is_constant = choose_.OneIn(3);
  Value declared{{tensor.shape, tensor.dtype, {}}};
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (choose_.OneIn(4)) declared.tensor.shape[axis] = kUnknown;
  }
  if (choose_.OneIn(8)) declared = {{{}, tensor.dtype, {}}, false};
  const std::optional<Error> error = Try([=](Graph& graph) {
    is_constant ? graph.AddConstant(name, tensor, "NHWC") : graph.AddInput(name, declared, "NCHW");
  });
  if (error) throw *error;
  if (!is_constant) feeds_.push_back(tensor);
  eager_.back() = tensor;
  return graph_.size() - 1;
}

Tensor Sketch::SmallNumbers() {
  Dims values;
  const int count = choose_.Among({1, 1, 1, 2, 2, 3, 0});
  while (values.rank() < count) {
    values.Append(choose_.OneIn(4) ? AwkwardInteger(choose_) : choose_.Among({1, 0, 2, -1}));
  }
  return TensorOf(values, count == 1 && choose_.OneIn(2) ? Shape{} : Shape{count});
}

// Sizes are few, so that leaves drawn apart often fit together.
ValueId Sketch::AddSmallLeaf() {
  const DType dtype = choose_.Among({DType::kFloat32, DType::kInt64, DType::kInt32, DType::kFloat32,
                                     DType::kInt64, DType::kInt32, DType::kBool, DType::kFloat16});
  if (IsInteger(dtype) && choose_.OneIn(2)) return AddLeaf({Cast(SmallNumbers(), dtype)});
  Shape shape;
  for (int rank = choose_.Among({2, 1, 2, 1, 3, 0}); rank > 0; --rank) {
    shape.Append(choose_.Among({2, 2, 2, 2, 1, 1, 3, 0}));
  }
  return AddLeaf({{shape, dtype, {}}, {2}});
}

ValueId Sketch::AnyNode() {
  if (graph_.size() == 0) return AddSmallLeaf();
  const ValueId id = graph_.size() - 1 - choose_.Below(std::min(graph_.size(), 8));
  return graph_.node(id).is_temporary ? AddSmallLeaf() : id;
}

bool Sketch::Apply(const OpDef& op, const std::vector<ValueId>& inputs, Attrs attrs) {
  Case eager{&op, {}, attrs};
  bool has_eager_inputs = true;
  std::vector<Entry> entries;
  for (const ValueId id : inputs) {
    entries.push_back({"", id == kNone ? "" : graph_.node(id).name, {}});
    eager.operands.push_back(id == kNone ? std::nullopt : std::optional(Argument{eager_[id]}));
    has_eager_inputs = has_eager_inputs && (id == kNone || eager_[id].storage);
  }
  if (attrs.Has(kShape) && choose_.OneIn(3)) {
    const Dims& shape = attrs.List(kShape);
    entries.push_back({"shape", graph_.node(AddLeaf({TensorOf(shape, {shape.rank()})})).name, {}});
    attrs.given &= ~SetOf(kShape);
  }
  std::vector<String> outputs = {NewName(true)};
  while (outputs.size() < op.outputs.size())
    outputs.push_back(Format("further{}_{}", outputs.size(), graph_.size()));
  if (Try([=, &op](Graph& graph) { AddOp(graph, op.name, entries, outputs, attrs); })) return false;
  if (has_eager_inputs) {
    ErrorOf([&] { std::ranges::copy_backward(Run(eager), eager_.end()); });
  }
  return true;
}

bool Sketch::AddCase(const Case& drawn) {
  std::vector<ValueId> inputs;
  for (const auto& operand : drawn.operands) {
    inputs.push_back(!operand ? kNone : choose_.OneIn(4) ? AnyNode() : AddLeaf(*operand));
  }
  return Apply(*drawn.op, inputs, drawn.attrs);
}

bool Sketch::AddChain() {
  const char* gather = choose_.Among({"gather", "gather", "gatherNd"});
  if (!AddCase(DrawCase(*FindOp(gather), choose_, choose_.Among({60, 600, 6000})))) return false;
  ValueId rows = graph_.size() - 1;
  const Tensor picked = eager_[rows];
  if (!picked.storage || picked.rank() == 0) return false;
  const int lead = choose_.Between(1, picked.rank());
  if (choose_.OneIn(2)) {
    Shape shape = picked.shape;
    for (int axis = lead; axis < shape.rank(); ++axis) shape[axis] = 1;
    std::vector<ValueId> factors = {rows, AddLeaf({{shape, picked.dtype, {}}})};
    if (choose_.OneIn(2)) std::swap(factors[0], factors[1]);
    if (!Apply(*FindOp("mul"), factors, {})) return false;
    rows = graph_.size() - 1;
  }

  if (!choose_.OneIn(5)) return AddScatter(rows, lead);
  const OpDef& op = *FindOp(choose_.Among({"sum", "mean"}));
  return Apply(op, {rows}, Attrs().SetList(kAxes, {lead - 1}).Set(kKeepDims, choose_.Below(2)));
}

bool Sketch::AddRegion() {
  const int64_t width = choose_.Among({1, 2, 3, 5, 16, 33, 130, 700});
  const int64_t block = static_cast<int64_t>(kRegionBlock) / width;
  const int64_t rows = choose_.Between(2, 4) * block + choose_.Below(8);
  // Only integers are compared with eager calls after a sum.
  const DType dtype = choose_.Among({DType::kInt32, DType::kFloat32, DType::kInt64, DType::kUint8,
                                     DType::kFloat32, DType::kFloat16, DType::kFloat64});
  const auto leaf = [&](const Shape& shape) { return AddLeaf({{shape, dtype, {}}}); };
  const auto apply = [&](const char* op, const std::vector<ValueId>& inputs, const Attrs& attrs) {
    return Apply(*FindOp(op), inputs, attrs) ? graph_.size() - 1 : inputs[0];
  };
  const auto reduce = [&](ValueId x, int axis) {
    return apply(choose_.Among({"sum", "max", "min", "mean"}), {x},
                 Attrs().SetList(kAxes, {axis}).Set(kKeepDims, 1));
  };
  const auto source = [&] {
    if (choose_.OneIn(2)) return leaf({rows, width});
    const ValueId table = leaf({7, width});
    const ValueId ids = AddLeaf({{{rows}, DType::kInt32, {}}, {7}});
    return apply("gather", {table, ids}, Attrs().Set(kBounds, choose_.Below(4)));
  };

  const ValueId first = source();
  ValueId x = first;
  for (int left = choose_.Between(1, 3); left > 0; --left) {
    const int way = choose_.Below(5);
    ValueId other = first;
    if (way == 1) other = source();
    if (way == 2) other = reduce(x, 1);
    if (way > 2) other = leaf(choose_.Among<Shape>({{}, {width}, {rows, 1}}));
    if (choose_.OneIn(2)) std::swap(x, other);
    x = apply(choose_.Among({"add", "mul", "sub", "maximum"}), {x, other}, {});
  }
  const int end = choose_.Below(4);
  if (end == 1) reduce(x, choose_.Below(2));
  return end < 2 || AddScatter(x, 1);
}

bool Sketch::AddScatter(ValueId rows, int lead) {
  const Tensor picked = eager_[rows];
  if (!picked.storage || picked.rank() < lead) return false;
  Attrs attrs;
  const int way = choose_.Between(1, 4);
  Shape ids;
  ids.Append(picked.shape, 0, lead);
  Shape table = {choose_.Among({3, 1, 40})};
  table.Append(picked.shape, lead);
  if (way == 1) ids.Append(1);
  const ValueId to = AddLeaf({{ids, DType::kInt32, {}}, {table[0]}});
  attrs.Set(kBounds, choose_.Below(4));
  if (way == 1) return Apply(*FindOp("scatterNd"), {to, rows}, attrs.SetList(kShape, table));
  if (way == 2) return Apply(*FindOp("gatherGrad"), {rows, to}, attrs.SetList(kXShape, table));
  attrs.Set(kReduce, choose_.Below(6));
  if (way == 3) return Apply(*FindOp("segmentReduce"), {rows, to}, attrs.Set(kCount, table[0]));
  const ValueId target = AddLeaf({{table, picked.dtype, {}}});
  return Apply(*FindOp("scatter"), {target, to, rows}, attrs.Set(kIncludeSelf, choose_.Below(2)));
}

void Sketch::DrawBlockTable(bool is_product, std::vector<Entry>& inputs,
                            std::vector<Entry>& attrs) {
  const int64_t bits = choose_.Among({4, 8});
  const int64_t rows = choose_.Between(1, 5);
  const int64_t block = choose_.Among({2, 16, 32});
  const int64_t blocks = choose_.Between(1, 3);
  const auto input = [&](std::string_view key, const Shape& shape, DType dtype) {
    inputs.push_back({key, graph_.node(AddLeaf({{shape, dtype, {}}, {rows}})).name, {}});
  };
  const auto attribute = [&](std::string_view key, int64_t value) {
    attrs.push_back({key, "", TensorOf({value}, {})});
  };
  if (is_product) {
    const int64_t depth = blocks * block - choose_.Below(2);
    input("0", {3, depth}, DType::kFloat32);
    attribute("K", depth);
    attribute("N", rows);
  } else {
    input("1", {4}, DType::kInt64);
  }
  input(is_product ? "1" : "0", {rows, blocks * block * bits / 8}, DType::kUint8);
  input("2", {rows, blocks}, DType::kFloat32);
  if (choose_.OneIn(2)) input("3", {rows, (blocks * bits + 7) / 8}, DType::kUint8);
  attribute("bits", bits);
  attribute("block_size", block);
}

// A bridge's own refusals say what it lacks and what it does not take, so no list here repeats
// them.
bool Sketch::AddConversion(const char* framework, const char* type) {
  std::vector<Entry> inputs;
  std::vector<Entry> outputs;
  std::vector<Entry> attrs;
  const auto add = [&](std::string_view kind, std::string_view key) {
    Entry entry{key, "", {}};
    if (kind == "input") {
      entry.text = graph_.node(choose_.OneIn(3) ? AnyNode() : AddSmallLeaf()).name;
      inputs.push_back(entry);
    } else if (kind == "output") {
      entry.text = outputs.empty() ? NewName(true) : Format("{}{}", entry.key, graph_.size());
      if (outputs.empty() && entry.text != "h") entry.text = Format("{}'", entry.text);
      outputs.push_back(entry);
    } else {
      entry.numbers = Cast(SmallNumbers(), choose_.OneIn(8) ? DType::kFloat64 : DType::kInt64);
      if (choose_.OneIn(8)) entry = {entry.key, choose_.Among({"add", "max", "none", "?"}), {}};
      attrs.push_back(entry);
    }
  };
  const std::string_view name = type;
  if (name.starts_with("com.microsoft.") && !choose_.OneIn(4)) {
    DrawBlockTable(name.ends_with("MatMulNBits"), inputs, attrs);
  } else {
    for (const std::string_view key : kOptionalInputs) {
      if (choose_.OneIn(6)) add("input", key);
    }
  }
  for (const std::string_view key : kOptionalOutputs) {
    if (choose_.OneIn(2)) add("output", key);
  }
  for (const std::string_view key : kAttributes) {
    if (choose_.OneIn(3)) add("attribute", key);
  }

  for (int tries = 0; tries < 40; ++tries) {
    const std::optional<Error> error =
        Try([=](Graph& graph) { Convert(graph, {framework, type, inputs, outputs, attrs}); });
    if (!error) return true;
    const std::string message(error->message);
    std::istringstream words(message.substr(message.rfind(": ") + 1));
    std::string kind;
    std::string key;
    std::string rest;
    std::getline(words >> kind >> key, rest);
    if (rest == " is missing") {
      add(kind, key);
    } else if (rest.ends_with("one too many")) {
      auto& entries = kind == "input" ? inputs : kind == "output" ? outputs : attrs;
      std::erase_if(entries, [&](const Entry& entry) { return entry.key == key.c_str(); });
    } else if (message.ends_with("one of: int8 uint8")) {
      // Leaves are never bytes, which quantised products need.
      for (Entry& input : inputs) {
        input.text = graph_.node(AddLeaf({{{2, 2}, DType::kInt8, {}}, {2}})).name;
      }
    } else {
      break;
    }
  }
  return false;
}

std::vector<const Tensor*> Sketch::Feeds() const {
  std::vector<const Tensor*> feeds;
  for (const Tensor& feed : feeds_) feeds.push_back(&feed);
  return feeds;
}

std::vector<ValueId> Sketch::DrawOutputs() {
  std::vector<ValueId> outputs = {graph_.size() > 0 ? graph_.size() - 1 : AnyNode()};
  for (int left = choose_.Among({0, 0, 1, 3}); left > 0; --left) outputs.push_back(AnyNode());
  return outputs;
}

Tensor Sketch::Eager(ValueId id) const { return eager_[id]; }

}  // namespace strew::test
