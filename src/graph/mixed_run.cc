#include "graph/mixed_run.h"

#include <algorithm>
#include <utility>

namespace strew {

bool MixedRun::IsOnlyOnGpu(ValueId slot) const {
  return static_cast<size_t>(slot) < is_only_on_gpu_.size() && is_only_on_gpu_[slot] != 0;
}

void MixedRun::Fetch(ValueId slot, Errand& errand) {
  if (!IsOnlyOnGpu(slot)) return;
  is_only_on_gpu_[slot] = 0;
  errand.downloads.push_back(slot);
}

Errand MixedRun::Advance(const Gpu& gpu) {
  Errand errand;
  for (;;) {
    const Stage* const stage = execution.stage();
    const Step* const step = execution.step();
    if (step == nullptr) {
      if (stage != nullptr) {
        for (const Fact& question : stage->questions) Fetch(question.slot, errand);
        errand.is_done = stage->is_last;
        for (size_t at = 0; errand.is_done && at < program_.outputs.size(); ++at)
          Fetch(program_.outputs[at], errand);
        if (errand.is_done || !errand.downloads.empty()) return errand;
      }
      execution.NextStage(&gpu);
      is_only_on_gpu_.resize(execution.values.size());
      if (std::ranges::any_of(*execution.stage()->notes, &StepNote::on_gpu)) return errand;
      continue;
    }

    if (!execution.note().on_gpu) {
      for (const Port& port : step->inputs) Fetch(port.slot, errand);
      if (!errand.downloads.empty()) return errand;
      execution.RunStep();
    } else if (std::exchange(has_launched_, !has_launched_)) {
      execution.PassStep();
    } else {
      // Indices may stay on wasm, where they are checked at once, as long as the op has data too.
      const auto is_data = [](const Input& input) { return input.role != Role::kIndices; };
      for (size_t slot = 0; slot < step->inputs.size(); ++slot) {
        const bool stays = !is_data(step->def->input(slot)) &&
                           !IsOnlyOnGpu(step->inputs[slot].slot) &&
                           std::ranges::any_of(step->def->inputs, is_data);
        errand.uploads.push_back(stays ? 0 : 1);
      }
      for (const Port& port : step->outputs) {
        is_only_on_gpu_[port.slot] = 1;
        execution.values[port.slot] = {port.tensor};
      }
      errand.launch = step;
      return errand;
    }
    for (const ValueId slot : step->last_uses) {
      is_only_on_gpu_[slot] = 0;
      errand.frees.push_back(slot);
    }
  }
}

}  // namespace strew
