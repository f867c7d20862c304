// Caches a program's stages, keyed by the shapes of its feeds.
#pragma once

#include <span>

#include "core/array.h"
#include "core/shared.h"
#include "graph/step.h"

namespace strew {

// The stages of the last run with some feed shapes. A stage can be reused if its guards match, and
// so did those of all the stages before it.
using Stages = Array<Shared<Stage>>;

class StageCache {
 public:
  // The stages for these feeds' shapes, which are none if the shapes are new. If the cache has
  // `most` sets of shapes already, a new one evicts the least recently used.
  Stages& For(std::span<const Value> feeds, size_t most);

 private:
  struct Entry {
    Array<Shape> feed_shapes;
    Stages stages;
  };

  Array<Entry> entries_;  // The most recently used first.
};

}  // namespace strew
