// A compiled program as JavaScript holds it.
#pragma once

#include "core/array.h"
#include "exchange.h"
#include "graph/program.h"

namespace strew::bindings {

struct BoundProgram {
  Program program;
  // The handles of a run's feeds, followed by those of its outputs. JavaScript writes and reads
  // them in place, so a run is one call into wasm however many there are.
  Array<Tensor*> handles;

  Feeds feeds() const { return {handles.data(), program.feed_count}; }
};

// Compiles the graph, for JavaScript to free with `releaseProgram`.
Handle BindProgram(const Graph& graph, std::span<const ValueId> outputs);

}  // namespace strew::bindings
