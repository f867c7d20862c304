// Branches and loops. Each is an op that owns its bodies as compiled programs, and calls Run on
// them. A trip is one iteration of a loop.
#pragma once

#include <span>

#include "core/string.h"
#include "graph/add_op.h"
#include "graph/graph.h"

namespace strew {

// A run fails rather than hang if one loop makes more trips than the first limit, or if a loop and
// all those nested in it make more than the second.
inline constexpr int kMostTrips = 100'000;
inline constexpr int kMostNestedTrips = 1'000'000;

// The body of a branch or a loop. The `text` of each result names a node of `graph`.
struct Body {
  const Graph* graph;
  std::span<const Entry> results;
};

// With two bodies, this adds a branch. `inputs` are the condition, then the feeds of the body for
// true, then the feeds of the body for false.
//
// With one body, it adds a loop. The body's first two feeds are the trip's number and the
// condition, and its first result is the next condition. `inputs` are the maximum number of trips
// and the first condition, either of which may be omitted with an empty name, and then the body's
// other feeds. The key of each other result says how it becomes an output:
//   "carried"   It is the next trip's feed at the same position. The output is its last value.
//   "appended"  A sequence, which each trip is fed empty. The output joins the initial sequence and
//               the results of all trips.
//   "stacked"   The output stacks the results of all trips along a new first axis. After no trips,
//               it is the entry's `numbers`. These results must come last.
//
// An output's name may be empty.
void AddControl(Graph& graph, std::span<const String> inputs, std::span<const Body> bodies,
                std::span<const String> outputs);

}  // namespace strew
