#include "graph/placement.h"

#include <algorithm>

#include "core/threads.h"
#include "graph/cost_model.h"
#include "graph/shape_ops.h"

namespace strew {
namespace {

double BytesOf(const Tensor& tensor) {
  return static_cast<double>(tensor.size()) * static_cast<double>(SizeOf(tensor.dtype));
}

// The memory that a step touches. Of a table, that is only the rows that are picked.
double TrafficOf(const Step& step, const Call& call, const Plan& plan) {
  const char* name = step.operation.def->name;
  const double output = BytesOf({plan.shapes[0], plan.dtype, {}});
  double bytes = step.part == Part::kGather || step.part == Part::kScale ? 0 : output;
  int slot = 0;
  for (const Tensor* input : call.inputs) {
    if (slot == 0 && IsOneOf(name, "gather gatherNd gatherElements")) {
      bytes += output;
    } else if (slot == 0 && IsOneOf(name, "gatherReduce embeddingBag")) {
      bytes += static_cast<double>(call[1].size()) * BytesOf(*input) /
               static_cast<double>(input->shape[0] + 1);
    } else if (input != nullptr && slot != step.chained_input) {
      bytes += BytesOf(*input);
    }
    ++slot;
  }
  return bytes;
}

void EstimateWork(const Step& step, const Call& call, const Plan& plan, StepPlace& place) {
  const OpDef& op = *step.operation.def;
  if (IsView(op)) return;
  double flops = 0;
  if (IsOneOf(op.name, "matmul")) {
    const Shape& a = call[0].shape;
    const int64_t depth =
        a[a.rank() - (a.rank() > 1 && call.attrs.Flag(Attr::kTransposeA) ? 2 : 1)];
    flops = 2 * static_cast<double>(depth) * static_cast<double>(plan.shapes[0].Count());
  }
  const double bytes = TrafficOf(step, call, plan);
  place.wasm_time =
      (bytes / cost::kWasmBytesPerMicrosecond + flops / cost::kWasmFlopsPerMicrosecond) /
      (1 + cost::kThreadGain * (ThreadCount() - 1));
  place.gpu_time = cost::kGpuLaunch + bytes / cost::kGpuBytesPerMicrosecond +
                   flops / cost::kGpuFlopsPerMicrosecond;
}

class Placer {
 public:
  Placer(const Program& program, const GpuOffer& offer, Placement& placement)
      : program_(program),
        offer_(offer),
        places_(placement.steps),
        values_(placement.values),
        producers_(program.slots.size(), kNone) {}

  void Place() {
    PlanSteps();
    JoinRuns();
    ChargeTransfers();
    for (int32_t at = 0; at < StepCount(); ++at) {
      if (!IsCandidate(at)) continue;
      StepPlace& place = places_[at];
      const StepPlace& run = RunOf(at);
      place.gpu_time = run.gpu_time;
      place.wasm_time = run.wasm_time;
      place.on_gpu = offer_.is_forced || run.gpu_time < run.wasm_time;
    }
  }

 private:
  int32_t StepCount() const { return static_cast<int32_t>(places_.size()); }
  bool IsCandidate(int32_t at) const {
    return at != kNone && places_[at].verdict >= Verdict::kEstimated;
  }

  StepPlace& RunOf(int32_t at) {
    while (places_[at].group != at) at = places_[at].group = places_[places_[at].group].group;
    return places_[at];
  }

  // Follows the shapes through the program, and finds the steps that the GPU could take.
  void PlanSteps() {
    std::vector<Chain> chains(program_.chain_count);
    std::vector<int32_t> chain_verdicts(program_.chain_count,
                                        static_cast<int32_t>(Verdict::kForced));
    Arguments arguments;
    for (int32_t at = 0; at < StepCount(); ++at) {
      const Step& step = program_.steps[at];
      const Operation& operation = step.operation;
      const OpDef& op = *operation.def;
      StepPlace& place = places_[at];
      Plan plan;
      Value outputs[kMaxOutputs];
      arguments.Read(operation, values_.data());
      const bool is_planned = Infer(op, arguments, plan, outputs);
      const Call call = arguments.call();
      for (int output = 0; output < op.outputs; ++output) {
        values_[operation.outputs[output]] = outputs[output];
        producers_[operation.outputs[output]] = at;
      }

      place.group = at;
      place.verdict = offer_.is_forced ? Verdict::kForced : Verdict::kEstimated;
      if (offer_.has_kernel[at] == 0) {
        place.verdict = Verdict::kNoKernel;
      } else if (!is_planned) {
        place.verdict = Verdict::kShapeUnknown;
      } else if (!offer_.is_forced && IsView(op) &&
                 !IsCandidate(producers_[operation.operands[0].value])) {
        place.verdict = Verdict::kHostView;
      }
      if (is_planned) EstimateWork(step, call, plan, place);
      if (step.chain == kNone) continue;

      // A chain stays together, so its worst verdict goes for all of it.
      int32_t& verdict = chain_verdicts[step.chain];
      verdict = std::min(verdict, static_cast<int32_t>(place.verdict));
      Chain& chain = chains[step.chain];
      if (!is_planned) continue;
      if (step.part == Part::kGather) chain.NoteGather(call, plan);
      if (step.part == Part::kScale) chain.NoteScale(call, step.chained_input);
      if (step.part == Part::kReduce) place.fusion = chain.Choose(op, call, plan);
      place.has_eager_form =
          place.fusion != Fusion::kSeparate && chain.HasEagerForm(op, call, plan);
    }
    for (int32_t at = 0; at < StepCount(); ++at) {
      const int32_t chain = program_.steps[at].chain;
      if (chain != kNone) places_[at].verdict = static_cast<Verdict>(chain_verdicts[chain]);
    }
  }

  // Candidates that pass each other a tensor form one run, whose first step holds its totals.
  void JoinRuns() {
    for (int32_t at = 0; at < StepCount(); ++at) {
      for (const Operand& operand : program_.steps[at].operation.operands) {
        if (operand.value == kNone || operand.reading != Reading::kInput) continue;
        if (!IsCandidate(at) || !IsCandidate(producers_[operand.value])) continue;
        StepPlace& earlier = RunOf(producers_[operand.value]);
        StepPlace& later = RunOf(at);
        if (&earlier == &later) continue;
        later.group = earlier.group;
        earlier.gpu_time += later.gpu_time;
        earlier.wasm_time += later.wasm_time;
      }
    }
  }

  void ChargeTransfers() {
    // For each slot, the run that last paid to move it.
    std::vector<int32_t> payers(program_.slots.size(), kNone);
    const auto charge = [&](int32_t step, ValueId value, double time) {
      StepPlace& run = RunOf(step);
      if (payers[value] != run.group) run.gpu_time += time;
      payers[value] = run.group;
    };
    const auto download = [&](ValueId value) {
      if (!IsCandidate(producers_[value])) return;
      const double bytes = BytesOf(values_[value].tensor);
      charge(producers_[value], value,
             cost::kDownloadWait + bytes / cost::kDownloadBytesPerMicrosecond);
    };
    for (int32_t at = 0; at < StepCount(); ++at) {
      for (const Operand& operand : program_.steps[at].operation.operands) {
        const ValueId value = operand.value;
        if (value == kNone || operand.reading == Reading::kShape) continue;
        if (!IsCandidate(at)) {
          download(value);
        } else if (operand.reading == Reading::kInput && !IsCandidate(producers_[value]) &&
                   offer_.is_resident[value] == 0) {
          const size_t shares = program_.values[value].tensor.storage ? offer_.runs : 1;
          const double bytes = BytesOf(values_[value].tensor) / static_cast<double>(shares);
          charge(at, value, bytes / cost::kUploadBytesPerMicrosecond);
        }
      }
    }
    for (const ValueId output : program_.outputs) download(output);
  }

  const Program& program_;
  const GpuOffer& offer_;
  std::vector<StepPlace>& places_;
  std::vector<Value>& values_;
  std::vector<int32_t> producers_;
};

}  // namespace

Placement Place(const Program& program, Feeds feeds, const GpuOffer& offer) {
  Placement placement{std::vector<StepPlace>(program.steps.size()), WithFeeds(program, feeds)};
  Placer(program, offer, placement).Place();
  return placement;
}

}  // namespace strew
