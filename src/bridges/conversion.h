// What a bridge works with: one op's description to read, and a graph to add ops to.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "bridges/bridge.h"
#include "core/array.h"
#include "core/string.h"

namespace strew {

// It records which slots and attributes the bridge has read, so that none can be ignored by
// mistake.
class Conversion {
 public:
  Conversion(Graph& graph, const OpDesc& desc, const char* op, const String& label);

  // The `op` of the bridge's row in its table.
  const char* op() const { return op_; }
  const Value& value(ValueId id) const { return graph_.value(id); }
  DType dtype(ValueId id) const { return value(id).tensor.dtype; }

  // Slots. Names mean the nodes that they did before the conversion bound any output.
  ValueId Input(const char* slot);
  // The next unread node in `slot`, or in any slot if that is null. kNone after the last.
  ValueId NextInput(const char* slot = nullptr);
  bool HasOutput(const char* slot) const;
  int output_count() const { return static_cast<int>(desc_.outputs.size()); }

  // Attributes. Each gives null or `fallback` for one that is absent.
  const Entry* Attribute(const char* name);
  const Tensor* Numbers(const char* name);
  int64_t Integer(const char* name, int fallback);
  bool Flag(const char* name, bool fallback) { return Integer(name, fallback ? 1 : 0) != 0; }
  // The position of its text, or its number, among `choices`. 0 if absent.
  int Choice(const char* name, std::initializer_list<const char*> choices);
  // Fails unless it is absent or equals `only`.
  void Expect(const char* name, int only);

  // Fails unless the node's dtype is among `dtypes`.
  ValueId Typed(ValueId id, const char* name, std::initializer_list<DType> dtypes) const;
  ValueId SameType(ValueId id, ValueId like) const;

  // Building one op: Start, any of the rest, then Temporary or Bind.
  Conversion& Start(const OpDef& op, std::initializer_list<ValueId> inputs);
  Conversion& Start(const char* op, std::initializer_list<ValueId> inputs);
  Conversion& StartReshapeLike(ValueId x, ValueId like);
  // Divides as C does, which every framework follows: integers truncate and keep their dtype.
  Conversion& StartDivision(ValueId x, ValueId y) {
    Start("div", {x, y});
    return IsFloat(dtype(x)) ? *this : Set(Attr::kRounding, Rounding::kTrunc);
  }
  Conversion& With(ValueId input) { return Read({}, Reading::kInput, input); }
  template <class Setting>
  Conversion& Set(Attr attr, Setting setting) {
    attrs_.Set(attr, setting);
    return *this;
  }
  Conversion& SetList(Attr attr, const Dims& list);
  // Each run reads the attribute from `source`, unless that is kNone.
  Conversion& Read(Attr attr, Reading reading, ValueId source);
  // Takes the description's integer or list `name`, if it has one.
  Conversion& Copy(Attr attr, const char* name, Reading reading = Reading::kIntegers);
  ValueId Temporary();
  void Bind(const char* slot);

  ValueId Constant(const Tensor& tensor);
  ValueId Constant(int64_t integer, DType dtype);
  // An op of its own, so not for between Start and its end.
  ValueId CastTo(ValueId id, DType dtype);
  void BindConstant(const char* slot, const Tensor& tensor);

  void RequireAllUsed(std::span<const char* const> bookkeeping) const;

 private:
  const String& OutputName(const char* slot);
  ValueId Add(const String& name);
  // The first entry with that key, now marked as read, or null.
  const Entry* Take(std::span<const Entry> entries, size_t first_flag, const char* key);

  Graph& graph_;
  const OpDesc& desc_;
  const char* op_;
  const String& label_;
  Array<ValueId> inputs_;
  Array<uint8_t> is_read_;  // For the inputs, then the outputs, then the attributes.
  size_t first_unread_ = 0;
  int temporaries_ = 0;

  Operation operation_;
  Attrs attrs_;
};

}  // namespace strew
