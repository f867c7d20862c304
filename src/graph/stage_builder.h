// The steps of a stage while passes rewrite them.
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
    bool is_kept = false;        // It is read after the stage.
    bool is_computed = false;    // It is neither a feed nor a constant.
    ValueId stands_for = kNone;  // What `explain` calls a value that is not yet broadcast.
    int32_t mark = 0;            // For a pass's own use.
  };

  explicit StageBuilder(const Program& program)
      : program_(program), usages_(program.slots.size()) {}

  // The operations from `end` on, and the `deferred`, come after these steps.
  void Start(Steps planned, size_t end, const Array<int32_t>& deferred);

  const Program& program() const { return program_; }
  Usage& operator[](ValueId slot) { return usages_[slot]; }
  size_t slot_count() const { return usages_.size(); }
  // The step that makes a value for its one reader alone, or null.
  Step* SoleProducer(const Port& port);

  // Shows `visit` each step in turn, and then drops the absorbed ones that nothing reads.
  void Rewrite(FunctionRef<void(Step& step)> visit);
  // Within Rewrite: adds a step before the present one, and gives its result.
  Port Insert(const char* op, std::initializer_list<Port> inputs, const Attrs& attrs);
  Port InsertCopy(const Step& step);
  // Makes `step` another op, with the same result.
  static void Become(Step& step, const char* op, std::initializer_list<Port> inputs,
                     const Attrs& attrs);
  // For a step whose inputs have changed.
  static void Replan(Step& step);
  // Records that `step` does the work of `part` too.
  static void Absorb(Step& step, Step& part);

  // Brings the usages up to date with the steps, and clears the marks.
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

Shape ShapeOf(std::initializer_list<size_t> sizes);

// Whether the rows are those of one table that is not empty, and whose sizes fit an axis each.
bool IsPlainTable(const Addressing& addressing);

// Where a gather or a scatter has its indices.
size_t IndexInput(const OpDef& op);

}  // namespace strew
