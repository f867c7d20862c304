// Steps and stages: what a program is lowered to, once the shapes of its feeds are known.
//
// A step is one op with its plan, or one region. A stage is a list of steps that could all be
// planned together. Most programs are one stage. A new one starts wherever a shape or an attribute
// depends on values that earlier steps compute, and after a fixed number of steps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/array.h"
#include "core/shared.h"
#include "core/string.h"
#include "graph/gpu_region.h"
#include "graph/operation.h"
#include "regions/region.h"

namespace strew {

// An input or an output of a step: a slot of the program, and the shape under which the step sees
// it. A reshape therefore needs no step, since its readers just have ports of another shape.
struct Port {
  ValueId slot = kNone;  // kNone for an optional input that is left out.
  Tensor tensor;
};

// Inserts `number` into a sorted list, unless it is there already.
void AddInOrder(Array<int32_t>& numbers, int32_t number);

inline constexpr char kFusedOp[] = "fused";

// What `explain` reports about a step. Errors use it too, to find the operations behind a step.
struct StepNote {
  const char* op = nullptr;
  Array<int32_t> members;  // The operations of the program whose work it does, in order.
  Array<ValueId> outputs;
  bool on_gpu = false;
  String reason;  // Why it runs on its device. Empty if no device was chosen.
  Shared<const GeneratedBody> generated;  // For a region.

  // Whether the step is exactly one operation. Counting members is not enough: a region can have
  // one member, beside steps that a pass has added.
  bool RunsAlone() const { return members.size() == 1 && op != kFusedOp; }
};

struct Step {
  const OpDef* def = nullptr;  // Null for a region.
  Shared<const Attrs> attrs;
  Plan plan;
  Shared<const Region> region;
  Shared<const GpuRegion> gpu_region;
  Array<Port> inputs;
  Array<Port> outputs;
  Array<ValueId> last_uses;  // The slots that no later step reads.
  StepNote note;
  // Its inputs are on the GPU, which has no kernel for it. It must then fail as an eager call does.
  bool lacks_kernel = false;
  // Other steps have taken over its work, so it is dropped if nothing reads it.
  bool is_absorbed = false;

  bool Is(Trait trait) const { return def != nullptr && def->Is(trait); }
  // Whether it is a scatter with no mask. Passes rewrite only those.
  bool IsPlainScatter() const;
  const Attrs& GetAttrs() const { return attrs ? *attrs : kNoAttrs; }
  const Tensor& result() const { return outputs[0].tensor; }
};

using Steps = Array<Shared<Step>>;
void DropEmpty(Steps& steps);

// A step's inputs and attributes, as an op takes them.
class StepCall {
 public:
  explicit StepCall(const Step& step);
  Call operator*() const { return {{inputs_.begin(), inputs_.size()}, attrs_}; }

 private:
  ShortList<const Tensor*, 6> inputs_;
  const Attrs& attrs_;
};

// A slot's shape, and perhaps its elements if they are a few integers. It holds no storage, so a
// cached stage can keep it and compare it cheaply.
struct KnownValue {
  ValueId slot = kNone;
  Shape shape = {};
  bool has_elements = false;
  Dims elements = {};

  bool operator==(const KnownValue& other) const = default;

  // Records the elements only if `wants_elements`, and if they are few enough for an attribute.
  static KnownValue Of(ValueId slot, const Tensor& tensor, bool wants_elements);
  Tensor ToTensor(DType dtype) const;
};

struct Stage {
  // The run-time values that it was planned for, besides the feeds' shapes. A cached stage is
  // reused only if the run has the same ones.
  Array<KnownValue> guards;
  Array<KnownValue> inferred;  // Small results that planning has computed, and that need no step.
  Steps steps;
  Array<int32_t> deferred;  // Operations that the next stage plans again, so that it can fuse them.
  Array<KnownValue> next_guards;  // Which values the next stage's `guards` must record.
  size_t slot_count = 0;          // Including the slots that passes have added.
  bool is_last = false;
  Shared<const Array<StepNote>> notes;  // One for each step.
};

}  // namespace strew
