#include "graph/placement.h"

#include <cmath>
#include <utility>

#include "graph/simplify.h"

namespace strew {
namespace {

using enum Trait;

double BytesOf(const Port& port) {
  const Tensor& tensor = port.tensor;
  return port.slot == kNone
             ? 0
             : static_cast<double>(tensor.size()) * static_cast<double>(SizeOf(tensor.dtype));
}

// Connected steps. One that has been merged names the other.
struct Group {
  size_t root = 0;
  Times times;
};

class CostPlacement {
 public:
  CostPlacement(StageBuilder& builder, const Costs& costs, SlotTest is_on_gpu)
      : builder_(builder),
        costs_(costs),
        is_on_gpu_(is_on_gpu),
        groups_(builder.steps.size()),
        is_moved_(builder.slot_count()) {}

  void Add(size_t at) {
    Step& step = *builder_.steps[at];
    Group& group = groups_[at] = {at, costs_.of_step(at)};
    if (group.times.gpu < 0) {
      step.note.reason = Format("{} has no WebGPU kernel for these dtypes", step.note.op);
    } else if (IsView(step) && !costs_.is_forced && HomeOf(step.inputs[0]) == nullptr) {
      step.note.reason = "it only reshapes a wasm tensor";
    }
    const bool stays = !step.note.reason.empty();
    for (const Port& port : step.inputs) {
      Group* const home = HomeOf(port);
      if (stays || home == nullptr) {
        Move(port, stays ? home : &group);
      } else if (home != &group) {
        group.times.gpu += home->times.gpu;
        group.times.wasm += home->times.wasm;
        home->root = at;
      }
    }
    if (stays) return;
    for (const Port& port : step.outputs) {
      builder_[port.slot].mark = static_cast<int32_t>(at + 1);
      if (builder_[port.slot].is_kept) Move(port, &group);
    }
  }

  void Decide(size_t at, Times& total) {
    StepNote& note = builder_.steps[at]->note;
    const Group& group = RootOf(at);
    const double with_wait = group.times.gpu + costs_.round_trip;
    const double gpu = with_wait * costs_.corrections.gpu;
    const double wasm = group.times.wasm * costs_.corrections.wasm;
    if (note.reason.empty()) {
      note.on_gpu = costs_.is_forced || gpu < wasm;
      note.reason = Format(
          costs_.is_forced
              ? "device is 'webgpu'"
              : "its group is estimated at {} µs on WebGPU with transfers, and {} µs on wasm",
          static_cast<int64_t>(std::ceil(gpu)), static_cast<int64_t>(std::ceil(wasm)));
    }
    if (group.root != at) return;
    (note.on_gpu ? total.gpu : total.wasm) += note.on_gpu ? with_wait : group.times.wasm;
  }

 private:
  Group& RootOf(size_t at) {
    while (groups_[at].root != at) at = groups_[at].root = groups_[groups_[at].root].root;
    return groups_[at];
  }

  // The group that makes a value on the GPU, if any does.
  Group* HomeOf(const Port& port) {
    const int32_t mark = port.slot != kNone ? builder_[port.slot].mark : 0;
    return mark > 0 ? &RootOf(mark - 1) : nullptr;
  }

  // A value moves once, however many read it.
  void Move(const Port& port, Group* payer) {
    if (port.slot == kNone || payer == nullptr || std::exchange(is_moved_[port.slot], 1) != 0 ||
        is_on_gpu_(port.slot)) {
      return;
    }
    const bool is_constant = builder_.program().IsConstant(port.slot);
    payer->times.gpu += BytesOf(port) * costs_.transfer / (is_constant ? costs_.runs : 1);
  }

  StageBuilder& builder_;
  const Costs& costs_;
  SlotTest is_on_gpu_;
  Array<Group> groups_;
  Array<uint8_t> is_moved_;
};

}  // namespace

double BytesMovedBy(const Step& step) {
  double bytes = 0;
  for (const Port& port : step.outputs) bytes += BytesOf(port);
  const Addressing& picked = step.Is(kGather) ? step.plan.index : step.plan.source;
  const size_t table = step.Is(kUpdatesInput) ? 1 : 0;
  for (size_t slot = 0; slot < step.inputs.size(); ++slot) {
    const bool is_picked = slot == table && picked.rows > 0;
    bytes += BytesOf(step.inputs[slot]) *
             (is_picked ? static_cast<double>(picked.picks) / static_cast<double>(picked.rows) : 1);
  }
  return bytes;
}

double FlopsOf(const Step& step) {
  const double depth = step.Is(kMatrixProduct) ? static_cast<double>(step.plan.split.length) : 0;
  return 2 * depth * static_cast<double>(step.result().size());
}

Times PlaceByCost(StageBuilder& builder, const Costs& costs, SlotTest is_on_gpu) {
  CostPlacement placement(builder, costs, is_on_gpu);
  Times total;
  for (size_t at = 0; at < builder.steps.size(); ++at) placement.Add(at);
  for (size_t at = 0; at < builder.steps.size(); ++at) placement.Decide(at, total);
  builder.Recount();
  return total;
}

void PlaceByInputs(StageBuilder& builder, SlotTest is_only_on_gpu) {
  for (const auto& step : builder.steps) {
    for (const Port& port : step->inputs) {
      if (port.slot == kNone) continue;
      const Step* producer = builder[port.slot].producer;
      if (producer != nullptr ? producer->note.on_gpu : is_only_on_gpu(port.slot))
        step->note.on_gpu = true;
    }
  }
  // Zeros and the like are made where they are read, rather than sent there. A mark says that wasm
  // reads the value.
  for (size_t at = builder.steps.size(); at-- > 0;) {
    Step& step = *builder.steps[at];
    const StageBuilder::Usage& result = builder[step.outputs[0].slot];
    if ((step.Is(kIgnoresValues) || step.Is(kBroadcast)) && !result.is_kept && result.mark == 0)
      step.note.on_gpu = true;
    step.note.reason = Format("its inputs are on {}", step.note.on_gpu ? "webgpu" : "wasm");
    for (size_t slot = 0; slot < step.inputs.size(); ++slot) {
      const bool is_on_wasm = !step.note.on_gpu || step.def->input(slot).role == Role::kIndices;
      if (is_on_wasm && step.inputs[slot].slot != kNone) builder[step.inputs[slot].slot].mark = 1;
    }
  }
  builder.Recount();
}

}  // namespace strew
