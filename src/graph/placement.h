// Chooses the device of each step in a stage. JavaScript knows which ops have GPU kernels and how
// fast the devices are; this file knows the graph. Each function records its choice in the steps'
// notes, along with the reason that `explain` shows.
#pragma once

#include "core/function_ref.h"
#include "graph/stage_builder.h"

namespace strew {

// How a run that may use a GPU has its stages lowered.
struct Placer {
  // Calls one of the functions below.
  FunctionRef<void(StageBuilder& builder)> choose;
  // Whether the stages may go into the program's cache. That needs every run with the same feed
  // shapes to be placed alike, and to end before the next one starts.
  bool is_cacheable = false;
  // If false, no pass rewrites the steps, so they are the ops that eager calls would run.
  bool fuses = true;
};

// What JavaScript tells of the GPU.
struct GpuQueries {
  FunctionRef<bool(const Step& step)> has_kernel;
  // Whether a feed, or a value from an earlier stage, is on the GPU and has no copy on wasm.
  FunctionRef<bool(ValueId slot)> is_only_on_gpu;
  // Whether a value's upload is kept for later runs, as a constant's is.
  FunctionRef<bool(ValueId slot)> keeps_upload;
};

// In microseconds. web/graph/gpu/costs.ts measures them.
struct Costs {
  double round_trip = 0;     // One wait for the GPU.
  double transfer_byte = 0;  // Moving one byte between the devices.
  double gpu_flop = 0;
  double wasm_flop = 0;
};

// A step runs on the GPU if one of its inputs is only there, as an eager call does.
void PlaceByInputs(StageBuilder& builder, const GpuQueries& gpu);

// Every step that has a GPU kernel runs there.
void PlaceByKernel(StageBuilder& builder, const GpuQueries& gpu);

// Steps that have kernels and pass tensors to each other form a group, and each group runs where it
// is estimated to be faster. Returns the estimated microseconds for all the steps on wasm.
double PlaceByCost(StageBuilder& builder, const GpuQueries& gpu, const Costs& costs);

}  // namespace strew
