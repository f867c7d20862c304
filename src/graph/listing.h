// The steps of a program's last run, in the names that its caller knows.
#pragma once

#include <string>
#include <vector>

#include "graph/program.h"

namespace strew {

struct ListedStep {
  const StepNote* note;
  std::string label;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

// Views, and steps that a pass has added, are left out.
std::vector<ListedStep> ListLastRun(const Program& program);

}  // namespace strew
