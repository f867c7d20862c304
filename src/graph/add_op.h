// Adding one of the library's own ops by name, as `Graph.op` does.
#pragma once

#include <span>

#include "core/string.h"
#include "graph/graph.h"

namespace strew {

// One named argument of an op: a node in an input or output slot, or an attribute.
struct Entry {
  String key;
  String text;     // A node's name, or an attribute's text.
  Tensor numbers;  // An attribute's numbers. It has no storage if the attribute is text.
};

// An entry of `inputs` with an empty key is an input of the op, and an empty name omits an optional
// one. An entry with a key is an attribute, which each run reads from the named node. Returns the
// id of the first output; the others follow.
ValueId AddOp(Graph& graph, const String& type, std::span<const Entry> inputs,
              std::span<const String> outputs, const Attrs& attrs);

}  // namespace strew
