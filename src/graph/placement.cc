#include "graph/placement.h"

#include <cmath>
#include <utility>

#include "graph/simplify.h"

namespace strew {
namespace {

using enum Trait;

// The microseconds that starting one op on the GPU takes, JavaScript included.
constexpr double kLaunchTime = 30;
// Reading or writing one byte of memory takes as long as this many flops.
constexpr double kGpuFlopsPerByte = 8;
constexpr double kWasmFlopsPerByte = 2.5;
// Where an upload is kept for later runs, each run bears only a share of its cost.
constexpr double kRunsSharingAnUpload = 64;

double BytesOf(const Port& port) {
  if (port.slot == kNone) return 0;
  return static_cast<double>(port.tensor.size()) * static_cast<double>(SizeOf(port.tensor.dtype));
}

// The memory that a step reads and writes. Of a table, only the picked rows count.
double BytesTouchedBy(const Step& step) {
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

// Only a matrix product has enough arithmetic to matter beside its memory traffic.
double FlopsOf(const Step& step) {
  const double depth = step.Is(kMatrixProduct) ? static_cast<double>(step.plan.split.length) : 0;
  return 2 * depth * static_cast<double>(step.result().size());
}

String NoKernelFor(const Step& step) {
  return Format("{} has no WebGPU kernel for these dtypes", step.note.op);
}

// Each step starts as a group of its own. Groups are merged as in union-find: `parent` leads to the
// root, which holds the times of the whole group.
struct Group {
  size_t parent = 0;
  double gpu_time = 0;  // Includes the transfers that running on the GPU would cause.
  double wasm_time = 0;
};

class CostPlacement {
 public:
  CostPlacement(StageBuilder& builder, const GpuQueries& gpu, const Costs& costs)
      : builder_(builder),
        gpu_(gpu),
        costs_(costs),
        groups_(builder.steps.size()),
        producers_(builder.slot_count(), kNone),
        is_charged_(builder.slot_count()) {}

  // Merges a step with the groups that make its inputs, or else pins it to wasm by giving it a
  // reason. Returns its own time on wasm.
  double Add(size_t at) {
    Step& step = *builder_.steps[at];
    Group& group = groups_[at] = {at};
    if (!IsView(step)) {
      const double flops = FlopsOf(step);
      const double bytes = BytesTouchedBy(step);
      group.gpu_time = kLaunchTime + (flops + bytes * kGpuFlopsPerByte) * costs_.gpu_flop;
      group.wasm_time = (flops + bytes * kWasmFlopsPerByte) * costs_.wasm_flop;
    }
    const double wasm_time = group.wasm_time;
    if (!gpu_.has_kernel(step)) {
      step.note.reason = NoKernelFor(step);
    } else if (IsView(step) && ProducerOf(step.inputs[0]) == nullptr) {
      step.note.reason = "it only reshapes a wasm tensor";
    }
    const bool is_pinned = !step.note.reason.empty();
    for (const Port& port : step.inputs) {
      Group* const producer = ProducerOf(port);
      if (is_pinned || producer == nullptr) {
        ChargeTransfer(port, is_pinned ? producer : &group);
      } else if (producer != &group) {
        group.gpu_time += producer->gpu_time;
        group.wasm_time += producer->wasm_time;
        producer->parent = at;
      }
    }
    if (is_pinned) return wasm_time;
    for (const Port& port : step.outputs) {
      producers_[port.slot] = static_cast<int32_t>(at);
      if (builder_[port.slot].is_kept) ChargeTransfer(port, &group);
    }
    return wasm_time;
  }

  // Call it once every step has been added.
  void Decide(size_t at) {
    StepNote& note = builder_.steps[at]->note;
    if (!note.reason.empty()) return;
    const Group& group = RootOf(at);
    const double gpu_time = group.gpu_time + costs_.round_trip;
    note.on_gpu = gpu_time < group.wasm_time;
    note.reason =
        Format("its group is estimated at {} µs on WebGPU with transfers, and {} µs on wasm",
               static_cast<int64_t>(std::ceil(gpu_time)),
               static_cast<int64_t>(std::ceil(group.wasm_time)));
  }

 private:
  Group& RootOf(size_t at) {
    while (groups_[at].parent != at) at = groups_[at].parent = groups_[groups_[at].parent].parent;
    return groups_[at];
  }

  // The group that makes a value. Null if it comes from outside the stage, or from a pinned step.
  Group* ProducerOf(const Port& port) {
    const int32_t producer = port.slot != kNone ? producers_[port.slot] : kNone;
    return producer != kNone ? &RootOf(producer) : nullptr;
  }

  // A value crosses between the devices once, however many steps read it.
  void ChargeTransfer(const Port& port, Group* payer) {
    if (port.slot == kNone || payer == nullptr || std::exchange(is_charged_[port.slot], 1) != 0 ||
        gpu_.is_only_on_gpu(port.slot)) {
      return;
    }
    const double runs = gpu_.keeps_upload(port.slot) ? kRunsSharingAnUpload : 1;
    payer->gpu_time += BytesOf(port) * costs_.transfer_byte / runs;
  }

  StageBuilder& builder_;
  const GpuQueries& gpu_;
  const Costs& costs_;
  Array<Group> groups_;        // By step.
  Array<int32_t> producers_;   // By slot: the step that makes it, unless that is pinned.
  Array<uint8_t> is_charged_;  // By slot: whether a group has been charged for its transfer.
};

}  // namespace

void PlaceByInputs(StageBuilder& builder, const GpuQueries& gpu) {
  for (const auto& step : builder.steps) {
    for (const Port& port : step->inputs) {
      if (port.slot == kNone) continue;
      const Step* producer = builder[port.slot].producer;
      if (producer != nullptr ? producer->note.on_gpu : gpu.is_only_on_gpu(port.slot))
        step->note.on_gpu = true;
    }
  }
  // A fill or a broadcast that only the GPU reads is cheaper to make there than to upload. Going
  // backwards finds every reader of a value before the step that makes it.
  Array<uint8_t> is_read_on_wasm(builder.slot_count());
  for (size_t at = builder.steps.size(); at-- > 0;) {
    Step& step = *builder.steps[at];
    const ValueId result = step.outputs[0].slot;
    if ((step.Is(kIgnoresValues) || step.Is(kBroadcast)) && !builder[result].is_kept &&
        is_read_on_wasm[result] == 0 && gpu.has_kernel(step)) {
      step.note.on_gpu = true;
    }
    step.lacks_kernel = step.note.on_gpu && !gpu.has_kernel(step);
    step.note.reason = Format("its inputs are on {}", step.note.on_gpu ? "webgpu" : "wasm");
    for (size_t input = 0; input < step.inputs.size(); ++input) {
      const ValueId slot = step.inputs[input].slot;
      const bool reads_on_wasm = !step.note.on_gpu || MayStayOnWasm(step.def->input(input).role);
      if (reads_on_wasm && slot != kNone) is_read_on_wasm[slot] = 1;
    }
  }
}

void PlaceByKernel(StageBuilder& builder, const GpuQueries& gpu) {
  for (const auto& step : builder.steps) {
    step->note.on_gpu = gpu.has_kernel(*step);
    step->note.reason = step->note.on_gpu ? String("device is 'webgpu'") : NoKernelFor(*step);
  }
}

double PlaceByCost(StageBuilder& builder, const GpuQueries& gpu, const Costs& costs) {
  CostPlacement placement(builder, gpu, costs);
  double wasm_time = 0;
  for (size_t at = 0; at < builder.steps.size(); ++at) wasm_time += placement.Add(at);
  for (size_t at = 0; at < builder.steps.size(); ++at) placement.Decide(at);
  return wasm_time;
}

}  // namespace strew
