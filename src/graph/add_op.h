// Adding one of the library's own ops by name, as `Graph.op` does.
#pragma once

#include <span>

#include "core/string.h"
#include "graph/graph.h"

namespace strew {

// One named thing that a caller passes: a node in some slot, or an attribute.
struct Entry {
  String key;
  String text;     // A node's name, or an attribute's text.
  Tensor numbers;  // An attribute's numbers; without storage if it is text.
};

// An input's key is empty, or names the attribute that each run reads from it. An empty name leaves
// an optional input out. Returns the first output, which the others follow.
ValueId AddOp(Graph& graph, const String& type, std::span<const Entry> inputs,
              std::span<const String> outputs, const Attrs& attrs);

}  // namespace strew
