// A program's stages, for the last few sets of feed shapes.
#pragma once

#include <span>

#include "core/array.h"
#include "core/shared.h"
#include "graph/step.h"

namespace strew {

// The first stages of the last run. Each holds while the guards up to its own stay the same.
using Stages = Array<Shared<Stage>>;

class StageCache {
 public:
  // The list for these feeds' shapes. Past `most`, a new one replaces the least recently used.
  Stages& For(std::span<const Value> feeds, size_t most);

 private:
  struct Entry {
    Array<Shape> feed_shapes;
    Stages stages;
  };

  Array<Entry> entries_;  // The most recently used first.
};

}  // namespace strew
