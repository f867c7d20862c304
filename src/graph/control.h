// Branches and loops: ops that own compiled subprograms, and run them as any caller would.
#pragma once

#include <span>

#include "core/string.h"
#include "graph/add_op.h"
#include "graph/graph.h"

namespace strew {

// The most trips that a loop may make in a run: by itself, and with all the loops within it.
inline constexpr int kMostTrips = 100'000;
inline constexpr int kMostNestedTrips = 1'000'000;

// A graph to run within another. The `text` of each result is the name of one of its nodes.
struct Body {
  const Graph* graph;
  std::span<const Entry> results;
};

// With two bodies it adds a branch. Its inputs are the condition, the feeds of the body for true,
// and the feeds of the body for false.
//
// With one it adds a loop. Its inputs are the most trips and the first condition, either of which
// may have an empty name, and the body's feeds but for the first two, which are the trip's number
// and the condition. The body's first result is the next condition. Each of the others has a key:
//   "carried"   it replaces the feed in its place, counted likewise; the output is the last one
//   "appended"  likewise, but it is a sequence that each trip is fed empty; the output has them all
//   "stacked"   the output has each trip's, along a new first axis, or after no trips is the
//               result's `numbers`; these come last
//
// An output's name may be empty.
void AddControl(Graph& graph, std::span<const String> inputs, std::span<const Body> bodies,
                std::span<const String> outputs);

}  // namespace strew
