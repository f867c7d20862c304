// A run on two devices. It does what is on wasm itself, and stops wherever its host has work to do.
#pragma once

#include <cstdint>

#include "core/array.h"
#include "graph/execution.h"

namespace strew {

// In this order.
struct Errand {
  Array<ValueId> frees;      // Values on the GPU that nothing reads any more.
  Array<ValueId> downloads;  // For the host to put into `Execution::values`.
  const Step* launch = nullptr;
  Array<int32_t> uploads;  // Which of its inputs have to be on the GPU: 1 or 0 for each.
  bool is_done = false;
};

class MixedRun {
 public:
  MixedRun(Program& program, Feeds feeds) : execution(program, feeds), program_(program) {}

  // The errand before has been done. A stage that uses the GPU starts with an empty one, so that
  // the host finds out early if it has none.
  Errand Advance(const Gpu& gpu);

  bool IsOnlyOnGpu(ValueId slot) const;

  Execution execution;

 private:
  void Fetch(ValueId slot, Errand& errand);

  const Program& program_;
  Array<uint8_t> is_only_on_gpu_;
  bool has_launched_ = false;
};

}  // namespace strew
