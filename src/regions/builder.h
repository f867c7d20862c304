// Joins the formulas of several ops into the instruction list of one region. On the way it computes
// equal instructions once, and turns the sum of a product into a kDot.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "regions/formula.h"

namespace strew {

class RegionBuilder {
 public:
  // Where an op's input comes from: an instruction that the region has already, or else the
  // region's input tensor with this number.
  struct Source {
    InstructionId instruction = kNoInstruction;
    int32_t input = -1;
  };

  // A WGSL kernel reads every factor in place, so it has no use for a kDot.
  explicit RegionBuilder(bool forms_dots = true) : forms_dots_(forms_dots) {}

  // Appends an op, given a source for each of its inputs. `result` is an id within `formula`, and
  // the id that it has within the region is returned.
  InstructionId Add(const Formula& formula, InstructionId result, std::span<const Source> sources);
  // Makes a result the region's output number `output`. Every sink must be given an output.
  void Store(InstructionId id, int32_t output);

  std::span<const Instruction> instructions() const { return code_.instructions; }

 private:
  // Appends the instruction, unless the region has an equal one.
  InstructionId Intern(const Instruction& instruction);
  Instruction AsDot(const Instruction& sum);
  void ReadAsTable(InstructionId factor, const Instruction& sum, InstructionId* table_and_rows);
  Instruction StoreOf(InstructionId id) const;

  bool forms_dots_;
  Formula code_;
};

}  // namespace strew
