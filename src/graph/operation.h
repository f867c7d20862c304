// One use of an op in a graph, and how its arguments are read from the values around it.
#pragma once

#include <cstdint>

#include "core/array.h"
#include "core/error.h"
#include "core/shared.h"
#include "core/string.h"
#include "ops/op.h"

namespace strew {

// A position in a graph's or a program's list of values.
using ValueId = int32_t;
inline constexpr int32_t kNone = -1;

// As much as is known of a tensor: always its dtype, then its rank, its sizes, its elements.
struct Value {
  Tensor tensor;
  bool has_rank = true;

  bool HasShape() const { return has_rank && tensor.shape.IsKnown(); }
};

// How an op takes an operand: as an input, or as (part of) an attribute that each run reads anew.
enum class Reading : uint8_t {
  kInput,
  kShape,        // The operand's shape. Its elements are not needed.
  kIntegers,     // A list, or a scalar as a list of one.
  kVector,       // A list of rank 1.
  kUnlessEmpty,  // As kVector, but an empty list leaves the attribute out.
  kElement,      // One element, which goes on the end of a list attribute.
};

struct Operand {
  ValueId value = kNone;  // kNone for an optional input that is left out.
  Reading reading = Reading::kInput;
  Attr attr = {};

  bool ReadsElements() const { return value != kNone && reading != Reading::kShape; }
};

inline constexpr Attrs kNoAttrs;

struct Operation {
  const OpDef* def = nullptr;
  Shared<const Attrs> attrs;  // Null for none; programs share them with their graph.
  Array<Operand> operands;    // The inputs come first.
  Array<ValueId> outputs;
  String label;
  Shared<void> subprograms;  // Those of a branch or loop, which last as long as it does.
  bool is_bridged = false;   // Whether a bridge chose the op and its options, and not the caller.

  void SetAttrs(const Attrs& given);
};

// An operation's inputs and attributes, given the values. One object serves for many operations.
class Arguments {
 public:
  void Read(const Operation& operation, const Value* values);

  Call call() const { return {inputs_, *attrs_}; }
  // Also for a `call()` that was made earlier.
  void Replace(int slot, const Tensor& input) { inputs_[slot] = &input; }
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

// Works out all that can be known of the outputs before a run, in a new `plan`. Short integer and
// bool results, which is what shapes and branches are computed from, get their elements too.
struct Inferred {
  Array<Value> outputs;
  bool is_complete = false;  // Whether a run would have just this plan.
};
Inferred Infer(const OpDef& op, const Arguments& arguments, Plan& plan);

// Throws `error` again, in the name of `operation`. A bridged one gives no advice on how else to
// call the op, since its caller has no say in that.
[[noreturn]] void FailIn(const Operation& operation, const Error& error);

}  // namespace strew
