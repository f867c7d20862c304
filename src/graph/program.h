// A compiled graph. It owns all that it needs, so it may outlive the graph.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/array.h"
#include "core/shared.h"
#include "core/string.h"
#include "graph/graph.h"
#include "graph/stage_cache.h"

namespace strew {

struct Slot {
  String name;
  String feed;  // An input's name in the feeds.
  // The last operation that makes it or reads its elements. kNone: there is none.
  int32_t last_use = kNone;
  bool is_needed = false;
};

// The notes of each stage of a run.
using RunNotes = Array<Shared<const Array<StepNote>>>;

struct Program {
  Array<Operation> operations;
  Array<Slot> slots;
  // One for each slot: the constants, and what the graph knew of the others.
  Array<Value> values;
  // The first slots are the graph's inputs, in order.
  size_t feed_count = 0;
  Array<ValueId> outputs;

  StageCache stages;
  RunNotes last_run;  // The last that succeeded.

  // Passes add slots of their own, which are not.
  bool IsConstant(ValueId slot) const {
    return static_cast<size_t>(slot) < values.size() && values[slot].tensor.storage;
  }
};

// Removes dead nodes and folds constants. The rest waits until the feeds' shapes are known.
Program Compile(const Graph& graph, std::span<const ValueId> outputs);

// Brings `last_use` up to date with the operations and the outputs.
void MarkLastUses(Program& program);

// `feeds` has an entry for each of the graph's inputs; one that no output needs may be null.
using Feeds = std::span<const Tensor* const>;

// Runs on wasm, and gives the outputs in order.
Array<Tensor> Run(Program& program, Feeds feeds);

}  // namespace strew
