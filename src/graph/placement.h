// Which steps of a run go to the GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/fusion.h"
#include "graph/program.h"

namespace strew {

// What only the host knows.
struct GpuOffer {
  const uint8_t* has_kernel;   // For each step.
  const uint8_t* is_resident;  // For each slot: a constant that is on the GPU already.
  // This run and the earlier ones. A constant's upload is shared among as many runs to come.
  size_t runs = 1;
  bool is_forced = false;
};

// In the order of `reasons` in web/graph/placed-run.ts.
enum class Verdict : int32_t { kNoKernel, kShapeUnknown, kHostView, kEstimated, kForced };

struct StepPlace {
  bool on_gpu = false;
  Verdict verdict = Verdict::kNoKernel;
  // The estimates, in microseconds, for the whole run of connected steps that this one is in.
  double gpu_time = 0;
  double wasm_time = 0;
  Fusion fusion = Fusion::kSeparate;  // For the last step of a chain.
  bool has_eager_form = false;
  ValueId group = kNone;  // Towards the step that stands for its run.
};

struct Placement {
  std::vector<StepPlace> steps;
  // The shapes of this run, and the elements that they were computed from.
  std::vector<Value> values;
};

// Splits the steps that have GPU kernels into connected runs, and places each run as a whole.
Placement Place(const Program& program, Feeds feeds, const GpuOffer& offer);

}  // namespace strew
