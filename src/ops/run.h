// Running a planned op, and where its results go.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "ops/op.h"

namespace strew {

// A bit for each of a call's first 32 inputs.
using InputSet = uint32_t;

// The caller has no more use for the `spare` inputs. An op that works in place writes over
// them, provided that nobody else holds their storage.
Outputs RunOp(const OpDef& op, const Call& call, const Plan& plan, InputSet spare = 0);

// Plans and runs a call whose outputs replace `targets`, which are its first inputs. It is all or
// nothing, and no other tensor changes.
void RunInPlace(const OpDef& op, const Call& call, std::span<Tensor* const> targets);

// Plans and runs a registered op, and gives its first output.
Tensor Invoke(const char* name, std::initializer_list<const Tensor*> inputs,
              const Attrs& attrs = {});

}  // namespace strew
