#pragma once

#include "core/array.h"
#include "graph/program.h"

namespace strew::bindings {

struct BoundProgram {
  Program program;
  // A run's feeds, then its outputs, so that it crosses once however many there are.
  Array<Tensor*> ports;

  Feeds feeds() const { return {ports.data(), program.feed_count}; }
};

}  // namespace strew::bindings
