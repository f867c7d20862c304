#include "bridges/conversion.h"

#include <algorithm>
#include <utility>

#include "dense/map.h"
#include "graph/shape_ops.h"
#include "ops/integer_totals.h"

namespace strew {
namespace {

template <class Item>
String Listed(std::initializer_list<Item> items) {
  Joined list(" ");
  for (const Item item : items) list.Add(item);
  return list.text();
}

}  // namespace

Conversion::Conversion(Graph& graph, const OpDesc& desc, const char* op, const String& label)
    : graph_(graph),
      desc_(desc),
      op_(op),
      label_(label),
      is_read_(desc.inputs.size() + desc.outputs.size() + desc.attrs.size()) {
  for (const Entry& input : desc.inputs) inputs_.push_back(graph.Require(input.text));
}

const Operation* Conversion::ProducerOf(ValueId id) const {
  const int32_t at = graph_.node(id).operation;
  return at != kNone ? &graph_.operations()[at] : nullptr;
}

ValueId Conversion::Input(const char* slot) {
  const ValueId id = NextInput(slot);
  if (id == kNone) Fail(Code::kGraph, "input {} is missing", slot);
  return id;
}

ValueId Conversion::NextInput(const char* slot) {
  while (first_unread_ < inputs_.size() && is_read_[first_unread_]) ++first_unread_;
  for (size_t at = first_unread_; at < inputs_.size(); ++at) {
    if (is_read_[at] || (slot != nullptr && desc_.inputs[at].key != slot)) continue;
    is_read_[at] = true;
    return inputs_[at];
  }
  return kNone;
}

bool Conversion::HasOutput(const char* slot) const {
  return std::ranges::any_of(desc_.outputs, [&](const Entry& entry) { return entry.key == slot; });
}

const Entry* Conversion::Take(std::span<const Entry> entries, size_t first_flag, const char* key) {
  for (size_t at = 0; at < entries.size(); ++at) {
    if (entries[at].key != key) continue;
    is_read_[first_flag + at] = true;
    return &entries[at];
  }
  return nullptr;
}

const String& Conversion::OutputName(const char* slot) {
  const Entry* output = Take(desc_.outputs, inputs_.size(), slot);
  if (output == nullptr) Fail(Code::kGraph, "output {} is missing", slot);
  return output->text;
}

const Entry* Conversion::Attribute(const char* name) {
  return Take(desc_.attrs, inputs_.size() + desc_.outputs.size(), name);
}

const Tensor* Conversion::Numbers(const char* name) {
  const Entry* attr = Attribute(name);
  if (attr == nullptr) return nullptr;
  if (!attr->numbers.storage) {
    Fail(Code::kGraph, "attribute {} is '{}', but must be numeric", name, attr->text);
  }
  return &attr->numbers;
}

int64_t Conversion::Integer(const char* name, int fallback) {
  const Tensor* numbers = Numbers(name);
  if (numbers == nullptr) return fallback;
  if (IsFloat(numbers->dtype) || numbers->size() != 1) {
    Fail(Code::kGraph, "attribute {} must be one integer", name);
  }
  return numbers->IntegerAt(0);
}

int Conversion::Choice(const char* name, std::initializer_list<const char*> choices) {
  const Entry* attr = Attribute(name);
  if (attr == nullptr) return 0;
  const bool is_text = !attr->numbers.storage;
  const int64_t number =
      is_text ? std::find(choices.begin(), choices.end(), attr->text) - choices.begin()
              : Integer(name, 0);
  if (number >= 0 && number < std::ssize(choices)) return static_cast<int>(number);
  Fail(Code::kGraph, "attribute {} is {}, but only these are supported: {}", name,
       is_text ? Piece(attr->text) : Piece(number), Listed(choices));
}

void Conversion::Expect(const char* name, int only) {
  const Tensor* numbers = Numbers(name);
  if (numbers == nullptr) return;
  if (IsFloat(numbers->dtype) || numbers->size() != 1 || numbers->IntegerAt(0) != only) {
    Fail(Code::kGraph, "attribute {} is supported only with the value {}", name, only);
  }
}

ValueId Conversion::Typed(ValueId id, const char* name, std::initializer_list<DType> dtypes) const {
  if (std::ranges::find(dtypes, dtype(id)) == dtypes.end()) {
    Fail(Code::kDType, "{} has dtype {}, but needs one of: {}", name, dtype(id), Listed(dtypes));
  }
  return id;
}

ValueId Conversion::SameType(ValueId id, ValueId like) const {
  if (dtype(id) != dtype(like)) {
    Fail(Code::kDType, "'{}' has dtype {} and '{}' has {}, but they must have the same",
         graph_.node(like).name, dtype(like), graph_.node(id).name, dtype(id));
  }
  return id;
}

Conversion& Conversion::Start(const OpDef& op, std::initializer_list<ValueId> inputs) {
  operation_ = {};
  operation_.def = &op;
  operation_.is_bridged = true;
  attrs_.given = 0;
  for (const ValueId input : inputs) With(input);
  return *this;
}

Conversion& Conversion::Start(const char* op, std::initializer_list<ValueId> inputs) {
  return Start(*FindGraphOp(op), inputs);
}

Conversion& Conversion::StartBinary() {
  const ValueId x = Input("0");
  return Start(op_, {x, SameType(Input("1"), x)});
}

Conversion& Conversion::StartShapeOf(ValueId x) {
  return Start("shapeOf", {}).Read(Attr::kXShape, Reading::kShape, x);
}

Conversion& Conversion::StartReshapeLike(ValueId x, ValueId like) {
  return Start("reshape", {x})
      .Set(Attr::kAllowZero, true)
      .Read(Attr::kShape, Reading::kShape, like);
}

Conversion& Conversion::SetList(Attr attr, const Dims& list) {
  attrs_.SetList(attr, list);
  return *this;
}

Conversion& Conversion::Read(Attr attr, Reading reading, ValueId source) {
  if (source == kNone) return *this;
  Array<Operand>& operands = operation_.operands;
  operands.push_back({source, reading, attr});
  // Inputs must come before the operands that are attributes.
  for (size_t at = operands.size() - 1;
       reading == Reading::kInput && at > 0 && operands[at - 1].reading != reading; --at) {
    std::swap(operands[at - 1], operands[at]);
  }
  return *this;
}

Conversion& Conversion::Copy(Attr attr, const char* name, Reading reading) {
  const Tensor* numbers = Numbers(name);
  if (numbers == nullptr) return *this;
  if (IsFloat(numbers->dtype)) Fail(Code::kGraph, "attribute {} must hold integers", name);
  return Read(attr, IsList(attr) ? reading : Reading::kElement, Constant(*numbers));
}

ValueId Conversion::Add(const String& name) {
  // Every framework computes with integers as C does: a total keeps the dtype of its terms and
  // wraps, and a quotient is truncated.
  const OpDef& op = *operation_.def;
  if (IsTotal(op) && !attrs_.Has(Attr::kDType) && IsInteger(dtype(operation_.operands[0].value)))
    Set(Attr::kDType, dtype(operation_.operands[0].value));
  if ((op.optional & SetOf(Attr::kRounding)) != 0 && !IsFloat(dtype(operation_.operands[0].value)))
    Set(Attr::kRounding, Rounding::kTrunc);
  operation_.SetAttrs(attrs_);
  Array<String> names(op.outputs.size());
  names[0] = name;
  return graph_.AddOperation(std::move(operation_), names);
}

ValueId Conversion::Temporary() {
  operation_.label = Format("{}.{}", label_, ++temporaries_);
  return Add({});
}

void Conversion::Bind(const char* slot) { Add(OutputName(slot)); }

ValueId Conversion::Constant(const Tensor& tensor) {
  return graph_.AddConstant({}, tensor, kDefaultLayout);
}

ValueId Conversion::Constant(int64_t integer, DType dtype) {
  const Tensor wide = Tensor::Allocate(DType::kInt64, {});
  *wide.data<int64_t>() = integer;
  return Constant(Cast(wide, dtype));
}

ValueId Conversion::CastTo(ValueId id, DType wanted) {
  return dtype(id) == wanted ? id : Start("cast", {id}).Set(Attr::kDType, wanted).Temporary();
}

void Conversion::BindConstant(const char* slot, const Tensor& tensor) {
  graph_.AddConstant(OutputName(slot), tensor, kDefaultLayout);
}

void Conversion::RequireAllUsed(std::span<const char* const> bookkeeping) const {
  size_t flag = 0;
  const auto check = [&](std::span<const Entry> entries, const char* kind,
                         std::span<const char* const> harmless) {
    for (const Entry& entry : entries) {
      if (is_read_[flag++] ||
          std::find(harmless.begin(), harmless.end(), entry.key) != harmless.end())
        continue;
      Fail(Code::kGraph, "{} {} is not supported, or is one too many", kind, entry.key);
    }
  };
  check(desc_.inputs, "input", {});
  check(desc_.outputs, "output", {});
  check(desc_.attrs, "attribute", bookkeeping);
}

}  // namespace strew
