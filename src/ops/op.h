// The definition of an op. It has two main functions. `plan` checks the shapes and works out those
// of the outputs, without touching any data. `run` then computes the outputs on wasm.
//
// Eager calls, graphs and WebGPU all use the same plan, so each shape rule exists once. WebGPU
// replaces only the run, with kernels of its own.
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

// The arguments of one call of an op. A "slot" is the position of an input.
struct Call {
  std::span<const Tensor* const> inputs;  // An optional input that is left out is null.
  const Attrs& attrs;

  const Tensor& operator[](size_t slot) const { return *inputs[slot]; }
  const Tensor* Optional(size_t slot) const {
    return slot < inputs.size() ? inputs[slot] : nullptr;
  }
};

using Outputs = ShortList<Tensor>;

// Everything about a call that follows from shapes, dtypes and attributes alone. Every op fills
// `outputs`; the top of each op's file says which other fields it fills. If any size is kUnknown,
// those other fields are meaningless.
struct Plan {
  Outputs outputs;  // Their shapes and dtypes; they have no storage.
  // Set if even the outputs' ranks depend on a size that is not known yet.
  bool has_open_rank = false;

  // How the op's indices address its table. Ops that gather and then scatter, such as
  // gatherReduce, have two: `source` for the rows that they read, and `index` for those they write.
  Addressing index;
  Addressing source;
  Reduce reduce = Reduce::kSum;
  Walk walks[2];      // Strided traversals, for broadcasts, slices and reductions.
  size_t offset = 0;  // The element of the input at which a slice starts.
  AxisSplit split;    // The input's shape around the axis that the op works along.

  DType dtype(size_t output = 0) const { return outputs[output].dtype; }
  const Shape& shape(size_t output = 0) const { return outputs[output].shape; }
  Shape& shape(size_t output = 0) { return outputs[output].shape; }
};

// What an input is for. The role also decides the dtype of a plain JavaScript value in its place,
// by the rules in web/runtime/plain-numbers.ts.
enum class Role : uint8_t {
  kData,        // Plain values are read as `tensor()` reads them.
  kIndices,     // Plain numbers are integers. Indices may stay on wasm when data is on a GPU.
  kUpdates,     // Plain numbers take the dtype of the first input.
  kOperand,     // Plain numbers adapt to the dtype of the op's other operands.
  kLowerBound,  // An operand for which -Infinity means that there is no bound.
  kUpperBound,  // An operand for which Infinity means that there is no bound.
  kQuotient,    // An operand of a division, where a lone number need not fit the other's dtype.
  kCondition,   // Only whether each element is 0 matters.
  kExact,       // Plain numbers keep all their digits, unless they are compared with floats.
  kQuery,       // Plain numbers are float64 if the first input needs that, and otherwise float32.
  kSetting,  // A few numbers that are read on wasm, wherever the data is. Plain ones are float64.
};
inline constexpr const char* kRoleNames[] = {"data",       "indices",    "updates",  "operand",
                                             "lowerBound", "upperBound", "quotient", "condition",
                                             "exact",      "query",      "setting"};

constexpr bool MayStayOnWasm(Role role) { return role == Role::kIndices || role == Role::kSetting; }

// Optional inputs come last. In JavaScript they are passed by name, in the options object.
enum class Arity : uint8_t { kOne, kOptional, kRepeated };

struct Input {
  const char* name;
  Role role = Role::kData;
  Arity arity = Arity::kOne;
};

// Gives an output's dtype. It may read only dtypes and attributes, since a graph calls it even when
// the inputs' shapes are unknown.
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
  // `outputs` arrive with the planned shapes and dtypes. One has storage only if the op is to write
  // over an input. The run either fills `outputs[i].Writable()`, or assigns a tensor to the output.
  void (*run)(const Call& call, const Plan& plan, Tensor* outputs);
  // Lets the op be fused: adds its instructions to `formula`, and returns the one that has its
  // result, or kNoInstruction if this call cannot be fused. No input is empty, and only constants
  // have storage. A formula can report no error but a bad index.
  InstructionId (*formula)(const Call& call, const Plan& plan, Formula& formula) = nullptr;

  bool Is(Trait trait) const { return (traits & Traits(trait)) != 0; }
  // The input at `slot`. Slots past the end belong to the last input, which is then kRepeated.
  const Input& input(size_t slot) const;
};

// Each file in ops/defs defines one function that returns its ops, and is named after the file. For
// example, gather_reduce.cc defines `OpTable GatherReduceOps()`.
using OpTable = std::span<const OpDef>;

// Fails unless the inputs and attributes are the ones that the op takes. Sets the outputs' dtypes.
void PlanDTypes(const OpDef& op, const Call& call, Plan& plan);

// Calls PlanDTypes and the op's plan, and checks that no output is too large. `plan` must be new.
void MakePlan(const OpDef& op, const Call& call, Plan& plan);

}  // namespace strew
