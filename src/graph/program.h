// A compiled graph. It owns all that it needs, so it may outlive the graph.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "graph/fusion.h"
#include "graph/graph.h"
#include "graph/plan_cache.h"

namespace strew {

struct Step {
  Operation operation;
  Part part = Part::kAlone;
  int32_t chain = kNone;
  int32_t chained_input = kNone;  // Which input brings the gathered rows.
};

struct Slot {
  std::string name;
  std::string feed;  // An input's name in the feeds.
  // The step after which the storage can go. kNone: nothing reads it.
  int32_t last_use = kNone;
  bool is_needed = false;
};

struct Program {
  std::vector<Step> steps;
  int32_t chain_count = 0;
  std::vector<Slot> slots;
  // One for each slot: the constants, and what the graph knew of the others.
  std::vector<Value> values;
  // The first slots are the graph's inputs, in order.
  size_t feed_count = 0;
  std::vector<ValueId> outputs;

  PlanCache plans;
  // For each chain, the Fusion of the last run that succeeded.
  std::vector<Fusion> fusions;
};

// Removes dead nodes, finds the chains to fuse, folds constants and works out when buffers can go.
Program Compile(const Graph& graph, std::span<const ValueId> outputs);

// `feeds` has an entry for each of the graph's inputs; one that no output needs may be null.
using Feeds = std::span<const Tensor* const>;

// The program's values with the feeds in place; fails for a feed that does not fit its input.
std::vector<Value> WithFeeds(const Program& program, Feeds feeds);

// Runs every step, and gives the outputs in order.
std::vector<Tensor> Run(Program& program, Feeds feeds);

}  // namespace strew
