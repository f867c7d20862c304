// What an op is: a dtype rule, a plan and a run. Eager calls, graphs and WebGPU share the first
// two.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "core/indexing.h"
#include "core/tensor.h"
#include "core/walk.h"
#include "ops/attrs.h"

namespace strew {

inline constexpr int kMaxOutputs = 2;

struct Call {
  std::span<const Tensor* const> inputs;  // An optional input that is left out is null.
  const Attrs& attrs;

  const Tensor& operator[](size_t slot) const { return *inputs[slot]; }
  const Tensor* Optional(size_t slot) const {
    return slot < inputs.size() ? inputs[slot] : nullptr;
  }
};

// A tensor seen as [outer, length, inner] around one axis.
struct AxisSplit {
  size_t outer = 0;
  size_t length = 0;
  size_t inner = 0;
};

// Everything that follows from shapes, dtypes and attributes alone. Each op's plan function says
// which parts it fills. Where a size is kUnknown, only `dtype` and `shapes` mean anything.
struct Plan {
  DType dtype = DType::kFloat32;
  Shape shapes[kMaxOutputs];

  Addressing index;   // Through the op's indices; for edges, through `to`.
  Addressing source;  // For edges, through `from` or `ids`.
  Reduce reduce = Reduce::kSum;
  Walk walks[kMaxOutputs];
  size_t offset = 0;
  AxisSplit split;
};

struct OpDef {
  const char* name;
  // The inputs' names. "?" ends an optional one, and "*" one that may repeat.
  const char* signature;
  AttrSet required;
  AttrSet optional;
  // Reads only dtypes and attributes, so it also serves where no shape is known.
  DType (*dtype)(const Call& call);
  // Reads no storage. Input shapes and list attributes of kind "shape" may hold kUnknown.
  void (*plan)(const Call& call, Plan& plan);
  void (*run)(const Call& call, const Plan& plan, Tensor* outputs);
  int outputs = 1;
};

// Every op, in an order that holds for one build only.
std::span<const OpDef* const> AllOps();
const OpDef* FindOp(std::string_view name);

// Fails unless the inputs and attributes are the ones that the op takes.
void CheckCall(const OpDef& op, const Call& call);

// CheckCall, the dtype rule, the plan, and a check that the outputs could exist.
void MakePlan(const OpDef& op, const Call& call, Plan& plan);

// Plans and runs an op that has one output.
Tensor Invoke(std::string_view name, std::initializer_list<const Tensor*> inputs,
              const Attrs& attrs = {});

// Pieces of dtype rules.
DType FirstInputType(const Call& call);
void RequireFloat(DType dtype, const char* name);

AxisSplit SplitAt(const Shape& shape, int axis);

inline Tensor AllocateOutput(const Plan& plan, int output = 0) {
  return Tensor::Allocate(plan.dtype, plan.shapes[output]);
}

}  // namespace strew
