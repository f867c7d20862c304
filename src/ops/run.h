// Runs ops, and decides when an output may reuse the storage of an input.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "ops/op.h"

namespace strew {

// A bit for each of a call's first 32 inputs.
using InputSet = uint32_t;

// Runs a planned call. `spare` marks the inputs that the caller will not read again. An op with
// Trait::kInPlace writes its outputs over those, unless another tensor shares their storage.
Outputs RunOp(const OpDef& op, const Call& call, const Plan& plan, InputSet spare = 0);

// Plans and runs a call whose outputs replace `targets`, which are its first inputs. If it fails,
// no target has changed. A target whose storage is shared gets new storage, so no other tensor
// changes.
void RunInPlace(const OpDef& op, const Call& call, std::span<Tensor* const> targets);

// Plans and runs a registered op, and gives its first output. It lets one op call another.
Tensor Invoke(const char* name, std::initializer_list<const Tensor*> inputs,
              const Attrs& attrs = {});

}  // namespace strew
