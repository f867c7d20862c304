#pragma once

#include "core/array.h"
#include "exchange.h"
#include "graph/program.h"

namespace strew::bindings {

struct BoundProgram {
  Program program;
  // A run's feeds, then its outputs, so that it crosses once however many there are.
  Array<Tensor*> ports;

  Feeds feeds() const { return {ports.data(), program.feed_count}; }
};

// Compiles the graph, for JavaScript to free with `releaseProgram`.
Handle BindProgram(const Graph& graph, std::span<const ValueId> outputs);

}  // namespace strew::bindings
