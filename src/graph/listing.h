// Lists the steps of a program's last run for `explain`, with the graph's labels and nodes.
#pragma once

#include "core/array.h"
#include "core/string.h"
#include "graph/program.h"

namespace strew {

struct ListedStep {
  const StepNote* note;
  String label;
  Array<ValueId> inputs;
  Array<ValueId> outputs;
};

// Views, and steps that a pass has added, are left out.
Array<ListedStep> ListLastRun(const Program& program);

}  // namespace strew
