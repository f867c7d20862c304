// An Operation is one use of an op in a graph or a program. Besides its inputs, it may take
// attributes from other values, as a reshape does whose shape is computed at run time.
#pragma once

#include <cstdint>

#include "core/array.h"
#include "core/error.h"
#include "core/shared.h"
#include "core/string.h"
#include "ops/op.h"

namespace strew {

// A position in the list of values of a graph or a program. In a program it is called a slot.
using ValueId = int32_t;
inline constexpr int32_t kNone = -1;

// A tensor, as far as it is known before a run. The dtype is always known. The rank may not be, any
// size may be kUnknown, and there is storage only if the elements are known.
struct Value {
  Tensor tensor;
  bool has_rank = true;

  bool HasShape() const { return has_rank && tensor.shape.IsKnown(); }
};

// How an operation uses an operand: as an input, or as the source of the attribute `Operand::attr`.
enum class Reading : uint8_t {
  kInput,
  kShape,     // The attribute is the operand's shape, so its elements are not needed.
  kIntegers,  // A list, or a scalar as a list of one.
  kVector,    // A list of rank 1.
  kAxisSet,   // Axes of the first input, which may repeat. An empty list sets no attribute.
  kElement,   // One element: a scalar attribute, or the next item of a list.
};

// The op, and the input of it, that a message about a bad index names.
struct Blame {
  const OpDef* op = nullptr;
  size_t input = 0;
};

struct Operand {
  ValueId value = kNone;  // kNone for an optional input that is left out.
  Reading reading = Reading::kInput;
  Attr attr = {};
  // Set if a gradient reads indices that the caller gave to another op, which may never run.
  Blame blame = {};

  bool ReadsElements() const { return value != kNone && reading != Reading::kShape; }
};

inline constexpr Attrs kNoAttrs;

struct Operation {
  const OpDef* def = nullptr;
  Shared<const Attrs> attrs;  // Null for none; programs share them with their graph.
  Array<Operand> operands;    // The inputs come first.
  Array<ValueId> outputs;
  String label;
  Shared<void> subprograms;  // Keeps the bodies of a branch or a loop alive.
  // Whether a bridge added it, so that the caller did not choose its options.
  bool is_bridged = false;
  // Whether `compile` recorded it, so that the caller does not know its label.
  bool is_recorded = false;

  void SetAttrs(const Attrs& values);
  const Attrs& GetAttrs() const { return attrs ? *attrs : kNoAttrs; }
  // Whether it has been passed an input with this role.
  bool Has(Role role) const;
};

// Collects an operation's inputs and attributes from a list of values, as a Call. One object is
// reused for many operations, to save allocations.
class Arguments {
 public:
  void Read(const Operation& operation, const Value* values);

  Call call() const { return {inputs_, *attrs_}; }
  // Whether some attribute came from an operand.
  bool HasReadAttrs() const { return attrs_ == &read_; }
  // Whether every attribute is known in full.
  bool AreAttrsKnown() const { return attrs_known_; }
  // Whether enough is known for a plan, which may still hold unknown sizes.
  bool CanPlan() const { return can_plan_; }

 private:
  void ReadAttr(const Operand& operand, const Value& value);

  Array<const Tensor*> inputs_;
  const Attrs* attrs_ = nullptr;
  Attrs read_;
  bool attrs_known_ = true;
  bool can_plan_ = true;
};

// Infer plans an operation into a new `plan`, and gives all that can be known of its outputs before
// a run. If they are a few integers or bools, and the inputs are known, it computes their elements
// too, since shapes and conditions are made from such values.
Array<Value> Infer(const OpDef& op, const Arguments& arguments, Plan& plan);

// Rethrows `error` with the operation's label and op name in front; for a recorded operation, just
// as the eager call words it. For a bridged operation it drops any advice on options, which the
// caller could not follow.
[[noreturn]] void FailIn(const Operation& operation, const Error& error);

}  // namespace strew
