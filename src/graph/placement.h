// Which steps go to a GPU: those that have kernels and pass each other tensors are placed as one.
#pragma once

#include "core/function_ref.h"
#include "graph/draft.h"

namespace strew {

// How much a device does in a microsecond, and how many of those it takes to start.
struct Pace {
  double bytes = 0;
  double flops = 0;
  double latency = 0;
};

struct Paces {
  Pace wasm;
  Pace gpu;
  Pace upload;
  Pace download;
};

struct Gpu {
  Paces paces;
  bool is_forced = false;
  double runs = 1;  // A constant's upload is shared among as many runs to come as there have been.
  FunctionRef<bool(const Step& step)> has_kernel;
  FunctionRef<bool(ValueId slot)> holds;
  FunctionRef<bool(ValueId slot)> is_constant;
};

// Says in each step's note where it runs, and why.
void Place(Draft& draft, const Gpu& gpu);

}  // namespace strew
