// What an op is: a signature, traits, a plan and a run. Eager calls, graphs and WebGPU share all
// but the run.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>

#include "core/indexing.h"
#include "core/short_list.h"
#include "core/tensor.h"
#include "core/walk.h"
#include "ops/attrs.h"
#include "ops/traits.h"
#include "regions/formula.h"

namespace strew {

struct Call {
  std::span<const Tensor* const> inputs;  // An optional input that is left out is null.
  const Attrs& attrs;

  const Tensor& operator[](size_t slot) const { return *inputs[slot]; }
  const Tensor* Optional(size_t slot) const {
    return slot < inputs.size() ? inputs[slot] : nullptr;
  }
};

using Outputs = ShortList<Tensor>;

// Everything that follows from shapes, dtypes and attributes alone. Each op's file says which parts
// its plan fills. Where a size is kUnknown, only `outputs` means anything.
struct Plan {
  Outputs outputs;  // Without storage.
  // Whether even the outputs' ranks hang on a size that is not known yet.
  bool has_open_rank = false;

  Addressing index;   // Through the op's indices; for edges, through `to`.
  Addressing source;  // For edges, through `from` or `ids`.
  Reduce reduce = Reduce::kSum;
  Walk walks[2];
  size_t offset = 0;
  AxisSplit split;

  DType dtype(size_t output = 0) const { return outputs[output].dtype; }
  const Shape& shape(size_t output = 0) const { return outputs[output].shape; }
  Shape& shape(size_t output = 0) { return outputs[output].shape; }
};

// What an input is for. The role also decides the dtype of a plain JavaScript value in its place,
// by the rules in web/runtime/plain-numbers.ts.
enum class Role : uint8_t {
  kData,        // Plain values are read as `tensor()` reads them.
  kIndices,     // Plain numbers are integers. It may stay on wasm beside data on a GPU.
  kUpdates,     // Plain numbers take the dtype of the first input.
  kOperand,     // Plain numbers adapt to the dtype of the op's other operands.
  kLowerBound,  // An operand for which -Infinity means that there is no bound.
  kUpperBound,  // An operand for which Infinity means that there is no bound.
  kQuotient,    // An operand of a division, where a lone number need not fit the other's dtype.
  kCondition,   // Only whether each element is 0 matters.
  kExact,       // Plain numbers keep all their digits, unless they are compared with floats.
  kQuery,       // Plain numbers are float64 if the first input needs that, and otherwise float32.
};
inline constexpr const char* kRoleNames[] = {"data",       "indices",    "updates",  "operand",
                                             "lowerBound", "upperBound", "quotient", "condition",
                                             "exact",      "query"};

// Optional inputs come last, and a caller names them among the options.
enum class Arity : uint8_t { kOne, kOptional, kRepeated };

struct Input {
  const char* name;
  Role role = Role::kData;
  Arity arity = Arity::kOne;
};

// Reads only dtypes and attributes, so it also serves where no shape is known.
using DTypeRule = DType (*)(const Call& call);

struct Output {
  const char* name;
  DTypeRule dtype;
};

// The outputs of an op that has only one.
template <DTypeRule kRule>
inline constexpr std::initializer_list<Output> kResult = {{"result", kRule}};

struct OpDef {
  const char* name;
  std::initializer_list<Input> inputs;
  std::initializer_list<Output> outputs;
  AttrSet required = 0;
  AttrSet optional = 0;
  TraitSet traits = 0;
  // Sets the outputs' shapes; their dtypes are set already. It reads no storage. Input shapes, and
  // attributes of kind kShape, may hold kUnknown.
  void (*plan)(const Call& call, Plan& plan);
  // `outputs` come as the plan has them, and with storage where there is a destination. The run
  // either fills `outputs[i].Writable()`, or replaces an output with a tensor that it has.
  void (*run)(const Call& call, const Plan& plan, Tensor* outputs);
  // Lets the op be fused: adds its instructions to `formula`, and returns the one that has its
  // result, or kNoInstruction if this call cannot be fused. No input is empty, and only constants
  // have storage. A formula can report no error but a bad index.
  InstructionId (*formula)(const Call& call, const Plan& plan, Formula& formula) = nullptr;

  bool Is(Trait trait) const { return (traits & Traits(trait)) != 0; }
  // The last input stands for all that repeat it.
  const Input& input(size_t slot) const;
};

// What each file in ops/defs gives: gather_reduce.cc defines `OpTable GatherReduceOps()`.
using OpTable = std::span<const OpDef>;

// Fails unless the inputs and attributes are the ones that the op takes. Sets the outputs' dtypes.
void PlanDTypes(const OpDef& op, const Call& call, Plan& plan);

// PlanDTypes, the op's plan, and a check that the outputs could exist. `plan` must be new.
void MakePlan(const OpDef& op, const Call& call, Plan& plan);

}  // namespace strew
