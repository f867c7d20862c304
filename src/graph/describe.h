// Graphs and programs as JSON, for the host. Names go in as they are, so the host escapes them
// once, when it gives them.
#pragma once

#include <string>

#include "graph/execution.h"
#include "graph/graph.h"
#include "graph/program.h"

namespace strew {

// The types of these texts are in web/graph/layout.ts.
std::string DescribeNodes(const Graph& graph, ValueId first, ValueId last);
std::string DescribeProgram(const Program& program);
std::string DescribeFusions(const Program& program);
// Foresees every step of a new execution.
std::string DescribeForecast(const Program& program, Execution& execution);

}  // namespace strew
