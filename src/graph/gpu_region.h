// A region on the GPU. It has the same instructions as one on wasm, and web/webgpu/regions prints
// them as one WGSL kernel. This file says which instructions that can print, and describes a list
// of them for JavaScript.
#pragma once

#include <cstddef>
#include <span>

#include "core/array.h"
#include "core/shape.h"
#include "core/string.h"
#include "regions/formula.h"

namespace strew {

// A workgroup takes whole rows of a region that reduces within its rows, so those must be short
// enough for many workgroups to share the job.
inline constexpr size_t kWidestGpuRow = 8192;

// Where the indices of a kResolve come from, for the message about a bad one.
struct IndexOrigin {
  InstructionId resolve;
  const char* op;
  const char* input;
  Shape shape;
};

struct GpuRegion {
  Array<Instruction> instructions;
  String description;  // JSON, which web/webgpu/regions/description.ts declares.
};

// Whether a kernel can compute a formula's `result`. It has no sinks, so a total over few rows is
// first turned into the reduction of a single row.
bool AdaptToGpu(Formula& formula, InstructionId result);

bool ReducesWithinRows(const Instruction& instruction);

GpuRegion DescribeForGpu(std::span<const Instruction> instructions,
                         std::span<const IndexOrigin> origins);

}  // namespace strew
