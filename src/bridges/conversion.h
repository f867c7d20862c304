// What a bridge works with. A Conversion reads one op's description, and adds ops to the graph:
//   c.Start("gather", {c.Input("X"), c.Input("Index")}).Copy(Attr::kAxis, "axis").Bind("Out");
//
// It records which slots and attributes the bridge has read. Any that are left over are an error,
// so a bridge cannot silently ignore an option that would change the result.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "bridges/bridge.h"
#include "core/array.h"
#include "core/string.h"

namespace strew {

class Conversion {
 public:
  Conversion(Graph& graph, const OpDesc& desc, const char* op, const String& label);

  // The `op` of the bridge's row in its table.
  const char* op() const { return op_; }
  const Value& value(ValueId id) const { return graph_.value(id); }
  DType dtype(ValueId id) const { return value(id).tensor.dtype; }
  // Null for an input or a constant. The pointer lasts until the next op is added.
  const Operation* ProducerOf(ValueId id) const;

  // Inputs are looked up first, so an output that reuses an input's name does not affect them.
  ValueId Input(const char* slot);
  // The next unread node in `slot`, or in any slot if that is null. kNone if there are no more, so
  // it also reads an optional input.
  ValueId NextInput(const char* slot = nullptr);
  bool HasOutput(const char* slot) const;
  int output_count() const { return static_cast<int>(desc_.outputs.size()); }

  // For an attribute that is absent, these return null or `fallback`.
  const Entry* Attribute(const char* name);
  const Tensor* Numbers(const char* name);
  int64_t Integer(const char* name, int fallback);
  bool Flag(const char* name, bool fallback) { return Integer(name, fallback ? 1 : 0) != 0; }
  // The position of the attribute's text in `choices`, or its value if it is a number. 0 if absent.
  int Choice(const char* name, std::initializer_list<const char*> choices);
  // Fails unless the attribute is absent or equals `only`.
  void Expect(const char* name, int only);

  // Both check the dtype of `id`, and return `id`.
  ValueId Typed(ValueId id, const char* name, std::initializer_list<DType> dtypes) const;
  ValueId SameType(ValueId id, ValueId like) const;

  // To add an op, call Start, then any of the setters, and then Temporary or Bind. Only one op can
  // be under way at a time.
  Conversion& Start(const OpDef& op, std::initializer_list<ValueId> inputs);
  Conversion& Start(const char* op, std::initializer_list<ValueId> inputs);
  // Start the op that the bridge's row names, on input "0", or on "0" and "1" of one dtype.
  Conversion& StartUnary() { return Start(op_, {Input("0")}); }
  Conversion& StartBinary();
  Conversion& StartShapeOf(ValueId x);
  Conversion& StartReshapeLike(ValueId x, ValueId like);
  Conversion& With(ValueId input) { return Read({}, Reading::kInput, input); }
  template <class Setting>
  Conversion& Set(Attr attr, Setting setting) {
    attrs_.Set(attr, setting);
    return *this;
  }
  Conversion& SetList(Attr attr, const Dims& list);
  // Each run reads the attribute from `source`, unless that is kNone.
  Conversion& Read(Attr attr, Reading reading, ValueId source);
  // Sets `attr` from the description's integer or list `name`, if there is one.
  Conversion& Copy(Attr attr, const char* name, Reading reading = Reading::kIntegers);
  // Adds the op with an unnamed result, and returns that. Further results have the ids after it.
  ValueId Temporary();
  // Adds the op, and gives its result the name in the description's output `slot`.
  void Bind(const char* slot);

  ValueId Constant(const Tensor& tensor);
  ValueId Constant(int64_t integer, DType dtype);
  // Adds a cast if one is needed, so it must not be called while an op is under way.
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
