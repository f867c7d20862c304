// What a program is lowered to, once the shapes are known: plain, planned steps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/array.h"
#include "core/shared.h"
#include "core/string.h"
#include "graph/operation.h"
#include "regions/region.h"

namespace strew {

// A slot of the program, seen under a shape of its size. That is all that is left of a view.
struct Port {
  ValueId slot = kNone;  // kNone for an optional input that is left out.
  Tensor tensor;
};

// Adds `number` to an ascending list, unless it is there.
void AddInOrder(Array<int32_t>& numbers, int32_t number);

inline constexpr char kFusedOp[] = "fused";

// What `explain` says of a step.
struct StepNote {
  const char* op = nullptr;
  Array<int32_t> members;  // The program's operations that it stands for, ascending.
  Array<ValueId> outputs;
  bool on_gpu = false;
  String reason;  // Why it runs where it does, if it was placed.

  // A region may have one member, beside steps that a pass has added.
  bool RunsAlone() const { return members.size() == 1 && op != kFusedOp; }
};

struct Step {
  const OpDef* def = nullptr;  // Null for a region.
  Shared<const Attrs> attrs;
  Plan plan;
  Shared<const Region> region;
  Array<Port> inputs;
  Array<Port> outputs;
  Array<ValueId> last_uses;  // The slots whose storage can go after it.
  StepNote note;
  int32_t joined = 0;        // On a GPU, so many steps before it are printed into its kernel.
  bool is_absorbed = false;  // Others do its work, so it goes unless it is still read.

  bool Is(Trait trait) const { return def != nullptr && def->Is(trait); }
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

// What only a run can tell of a value: its shape, and if it gives an attribute, its elements.
struct KnownValue {
  ValueId slot = kNone;
  Shape shape = {};
  bool has_elements = false;
  Dims elements = {};

  bool operator==(const KnownValue& other) const = default;

  // Reads the elements too if it `wants_elements`, and they are few enough for an attribute.
  static KnownValue Of(ValueId slot, const Tensor& tensor, bool wants_elements);
  Tensor ToTensor(DType dtype) const;
};

// As much of a program as can be planned from what is known.
struct Stage {
  Array<KnownValue> guards;    // What it was planned on, beyond the feeds' shapes.
  Array<KnownValue> inferred;  // Short results, which were worked out along with the plans.
  Steps steps;
  Array<int32_t> deferred;        // Operations that wait for the next stage, to be fused there.
  Array<KnownValue> next_guards;  // The guards that the next stage needs, as yet empty.
  size_t slot_count = 0;          // With those that the passes have added.
  bool is_last = false;
  Shared<const Array<StepNote>> notes;  // One for each step.
};

}  // namespace strew
