// A bridge converts one op of another framework into nodes of a graph. This is the registry of the
// built-in ones. Each framework's file has a table of them, and conversion.h is what they work
// with.
#pragma once

#include <span>

#include "core/string.h"
#include "graph/add_op.h"
#include "graph/graph.h"

namespace strew {

// One op as its framework describes it. Frameworks whose slots have no names number them "0", "1"
// and so on. A slot that holds several names has an entry for each. Numbers are int64 or float64.
struct OpDesc {
  String framework;
  String type;
  std::span<const Entry> inputs;
  std::span<const Entry> outputs;
  std::span<const Entry> attrs;
};

class Conversion;

struct Bridge {
  const char* type;
  void (*convert)(Conversion& conversion);
  // For a `convert` that serves several types: the name of the op that this type becomes.
  const char* op = nullptr;
};

// A table of bridges. A framework may have several.
struct Framework {
  const char* name;
  std::span<const Bridge> bridges;
  // Attributes that cannot affect the result, and so are accepted without being read.
  std::span<const char* const> bookkeeping;
};

std::span<const Framework* const> AllFrameworks();

// Runs the bridge for `desc`. It fails, and adds nothing, if the op has no bridge, or has a slot or
// an attribute that its bridge does not read.
void Convert(Graph& graph, const OpDesc& desc);

}  // namespace strew
