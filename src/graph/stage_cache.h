// A program's stages, for the last few sets of feed shapes.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/step.h"

namespace strew {

// The first stages of the last run. Each holds while the facts up to its own stay the same.
using Stages = std::vector<std::shared_ptr<Stage>>;

class StageCache {
 public:
  // The list for these feeds' shapes. A new one takes the place of the least recently used.
  Stages& For(std::span<const Value> feeds);

 private:
  struct Entry {
    std::vector<Shape> feed_shapes;
    Stages stages;
  };

  std::vector<Entry> entries_;  // The most recently used first.
};

}  // namespace strew
