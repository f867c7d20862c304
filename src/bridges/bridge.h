// The registry of bridges, which turn a framework's op into nodes of a graph.
#pragma once

#include <span>

#include "core/string.h"
#include "graph/add_op.h"
#include "graph/graph.h"

namespace strew {

// One op as its framework describes it. Frameworks without named slots number them: "0", "1".
// A slot that holds several names has an entry for each. Numbers are int64 or float64.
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
  // For a function that serves several types: the op that this one becomes.
  const char* op = nullptr;
};

struct Framework {
  const char* name;
  std::span<const Bridge> bridges;
  // Attributes that say nothing about the result.
  std::span<const char* const> bookkeeping;
  // Whether `registerBridge` may take the place of these. Version 0.1 lacked them, so programs have
  // bridges of their own. A framework may have several tables.
  bool is_replaceable = false;
};

std::span<const Framework* const> AllFrameworks();

// Fails, and adds nothing, for an unknown op and for any slot or attribute that is not honoured.
void Convert(Graph& graph, const OpDesc& desc);

}  // namespace strew
