// Holds the steps of one stage while passes rewrite them, and tracks which step produces each slot
// and how many read it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "core/array.h"
#include "core/function_ref.h"
#include "graph/program.h"
#include "graph/step.h"

namespace strew {

class StageBuilder {
 public:
  struct Usage {
    Step* producer = nullptr;  // Null for a value from outside the stage.
    int32_t readers = 0;
    bool is_kept = false;      // A later stage reads it, or it is an output.
    bool is_computed = false;  // It is neither a feed nor a constant.
    // For a slot that a pass has added: the slot whose name `explain` shows.
    ValueId stands_for = kNone;

    // Each of these belongs to one pass. They are here, and not in arrays of the pass's own, so
    // that lowering a stage takes time in proportion to its steps, however many slots the program
    // has.
    bool is_needed_in_full = false;  // FuseChains: an op that cannot be fused reads it.
    int32_t sum_steps = 0;  // MergeScatterSums: the steps of the sum of scatters that gives it.
    bool is_inside_sum = false;     // MergeScatterSums: that sum is a term of a larger one.
    bool must_be_stored = false;    // FormRegions: some reader cannot take it by rows.
    bool has_own_reader = false;    // FormRegions: one reader has it, so others get copies.
    int32_t position = kNone;       // FormRegions: where its producer is among the steps.
    int32_t last_row_read = kNone;  // FormRegions: the head of the list of its readers by rows.
    bool is_used_later = false;     // Lowering::Finish: a later step of the stage uses it.
  };

  explicit StageBuilder(const Program& program)
      : program_(program), usages_(program.slots.size()) {}

  // Begins a stage of the `planned` steps. The operations from `end` on belong to later stages, and
  // so do the `deferred` ones.
  void Start(Steps planned, size_t end, const Array<int32_t>& deferred);

  const Program& program() const { return program_; }
  Usage& operator[](ValueId slot) { return usages_[slot]; }
  size_t slot_count() const { return usages_.size(); }
  // The step that produces a value, if only one step reads it and it is not kept. Otherwise null.
  Step* SoleProducer(const Port& port);

  // Calls `visit` on each step in order, and then drops the absorbed steps that nothing reads.
  // Counts of readers are not updated until the end.
  void Rewrite(FunctionRef<void(Step& step)> visit);
  // Only during Rewrite. These add a step before the one being visited, and return its result.
  Port Insert(const char* op, const Array<Port>& inputs, const Attrs& attrs);
  Port InsertCopy(const Step& step);
  // A new slot, for a further output of `producer`.
  Port AddSlot(Step& producer, const Tensor& tensor);
  // Turns `step` into another op, which writes the same output slot.
  static void Become(Step& step, const char* op, const Array<Port>& inputs, const Attrs& attrs);
  // Likewise, where the other op is the step that was inserted last. That step is removed.
  void BecomeLastInserted(Step& step);
  // Plans a step again, after its inputs have changed.
  static void Replan(Step& step);
  // Records that `step` does the work of `part` too.
  static void Absorb(Step& step, Step& part);

  // Recomputes the usages from the steps, and resets the fields that single passes use.
  void Recount();

  Steps steps;

 private:
  Port Append(Shared<Step> step);

  const Program& program_;
  Array<Usage> usages_;
};

// The same value under another shape.
inline Port Reshaped(const Port& port, const Shape& shape) {
  return {port.slot, port.tensor.As(shape)};
}

// Copies to `attrs` those of the `wanted` scalar attributes that `step` has.
void CopyAttrs(const Step& step, std::initializer_list<Attr> wanted, Attrs& attrs);

Shape ShapeOf(std::initializer_list<size_t> sizes);

// Whether the picks are whole rows of a single table, no size is 0, and each size fits an axis. The
// table and indices can then be reshaped to [rows, width] and [picks].
bool IsPlainTable(const Addressing& addressing);

// The position of the indices among an op's inputs. The op must have some.
size_t IndexInput(const OpDef& op);
// The position of the updates among the inputs of an op with Trait::kScatter.
size_t UpdatesInput(const OpDef& op);

}  // namespace strew
