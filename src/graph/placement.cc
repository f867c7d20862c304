#include "graph/placement.h"

#include <cmath>

#include "graph/simplify.h"

namespace strew {
namespace {

using enum Trait;

// Connected steps, with their estimated times. One that has been merged names the other.
struct Group {
  size_t root;
  double gpu = 0;
  double wasm = 0;
};

double TimeOf(const Pace& pace, double bytes, double flops = 0) {
  return pace.latency + bytes / pace.bytes + (flops > 0 ? flops / pace.flops : 0);
}

double BytesOf(const Port& port) {
  const Tensor& tensor = port.tensor;
  return port.slot == kNone
             ? 0
             : static_cast<double>(tensor.size()) * static_cast<double>(SizeOf(tensor.dtype));
}

// The memory that a step touches. Of a table, that is only the rows that are picked.
double TrafficOf(const Step& step) {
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

class Placement {
 public:
  Placement(Draft& draft, const Gpu& gpu) : draft_(draft), gpu_(gpu) {}

  void Add(Step& step) {
    const size_t own = groups_.size();
    groups_.push_back({own});
    const bool is_view = IsView(step);
    if (!gpu_.has_kernel(step)) {
      step.note.reason = Format("{} has no WebGPU kernel for these dtypes", step.note.op);
    } else if (is_view && !gpu_.is_forced && HomeOf(step.inputs[0]) == nullptr) {
      step.note.reason = "it only reshapes a wasm tensor";
    }
    if (!step.note.reason.empty()) {
      for (const Port& port : step.inputs) Download(port);
      return;
    }
    Group& group = groups_[own];
    if (!is_view) {
      const double depth =
          step.Is(kMatrixProduct) ? static_cast<double>(step.plan.split.length) : 0;
      const double flops = 2 * depth * static_cast<double>(step.result().size());
      group.gpu = TimeOf(gpu_.paces.gpu, TrafficOf(step), flops);
      group.wasm = TimeOf(gpu_.paces.wasm, TrafficOf(step), flops);
    }
    for (const Port& port : step.inputs) {
      Group* const home = HomeOf(port);
      if (home == nullptr) {
        Upload(port, group);
      } else if (home != &group) {
        group.gpu += home->gpu;
        group.wasm += home->wasm;
        home->root = own;
      }
    }
    for (const Port& port : step.outputs) {
      draft_[port.slot].mark = static_cast<int32_t>(own + 1);
      if (draft_[port.slot].is_kept) Download(port);
    }
  }

  void Decide(size_t at, StepNote& note) {
    if (!note.reason.empty()) return;
    const Group& group = RootOf(at);
    note.on_gpu = gpu_.is_forced || group.gpu < group.wasm;
    note.reason =
        gpu_.is_forced
            ? "device is 'webgpu'"
            : Format("its group is estimated at {} µs on WebGPU with transfers, and {} µs on wasm",
                     static_cast<int64_t>(std::ceil(group.gpu)),
                     static_cast<int64_t>(std::ceil(group.wasm)));
  }

 private:
  Group& RootOf(size_t at) {
    while (groups_[at].root != at) at = groups_[at].root = groups_[groups_[at].root].root;
    return groups_[at];
  }

  // The group that makes a value on the GPU, if any does.
  Group* HomeOf(const Port& port) {
    const int32_t mark = port.slot != kNone ? draft_[port.slot].mark : 0;
    return mark > 0 ? &RootOf(mark - 1) : nullptr;
  }

  // A value moves once, however many read it.
  bool IsFirstMove(const Port& port) {
    moved_.resize(draft_.slot_count());
    return port.slot != kNone && std::exchange(moved_[port.slot], 1) == 0;
  }

  void Upload(const Port& port, Group& group) {
    if (!IsFirstMove(port) || gpu_.holds(port.slot)) return;
    group.gpu +=
        TimeOf(gpu_.paces.upload, BytesOf(port)) / (gpu_.is_constant(port.slot) ? gpu_.runs : 1);
  }

  void Download(const Port& port) {
    Group* const home = HomeOf(port);
    if (home != nullptr && IsFirstMove(port))
      home->gpu += TimeOf(gpu_.paces.download, BytesOf(port));
  }

  Draft& draft_;
  const Gpu& gpu_;
  Array<Group> groups_;
  Array<uint8_t> moved_;
};

}  // namespace

void Place(Draft& draft, const Gpu& gpu) {
  Placement placement(draft, gpu);
  for (const auto& step : draft.steps) placement.Add(*step);
  for (size_t at = 0; at < draft.steps.size(); ++at) placement.Decide(at, draft.steps[at]->note);
  draft.Recount();
}

}  // namespace strew
