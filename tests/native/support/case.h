// One call of one op: drawn valid, perhaps damaged, and then given data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ops/registry.h"
#include "support/choices.h"

namespace strew::test {

struct Argument {
  Tensor tensor;
  // For indices, the size that each coordinate must stay below. Empty for other data.
  Dims limits = {};
  // Whether the indices start at 0 and never fall, as the offsets of bags do.
  bool ascends = false;
};

struct Case {
  const OpDef* op = nullptr;
  std::vector<std::optional<Argument>> operands = {};
  Attrs attrs = {};

  std::vector<const Tensor*> Inputs() const;
  std::string Describe() const;
};

// A call that `op` should accept, whose tensors have up to about `elements` and no storage yet.
// With `is_full` they come close to that size, and none is empty.
Case DrawCase(const OpDef& op, Choices& choose, size_t elements, bool is_full = false);

// Changes one size, rank, dtype, operand or attribute, to anything that JavaScript could pass.
void Damage(Case& drawn, Choices& choose);

// A size, axis or count: a small one, or one at the edge of some limit.
int64_t AwkwardInteger(Choices& choose);

// Allocates and fills an operand. With `strays`, some indices are out of range.
void Populate(Argument& operand, Random& random, bool strays);
void Populate(Case& drawn, Choices& choose, bool strays);

}  // namespace strew::test
