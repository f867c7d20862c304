#include "graph/grouping.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/blame.h"
#include "graph/gpu_region.h"
#include "graph/simplify.h"
#include "regions/builder.h"
#include "regions/columns.h"
#include "regions/layout.h"

namespace strew {
namespace {

using enum Trait;

// These keep the pass linear in the length of a program.
constexpr size_t kMostInstructions = 512;
constexpr int kMostLinksToFollow = 512;

// A region with very wide rows would not stay in cache, and with few of them threads could not
// share it. Ops are left apart if both hold. Fusion can change the order of a sum, so these affect
// the last bits of results.
constexpr size_t kWidestRegionRow = size_t{16} << 10;
constexpr size_t kLeastWideRegionRows = 8;

// How many of the earlier readers of an input a step tries to join.
constexpr int kMostSiblingsToTry = 8;

// An edge from a group to a step that reads one of its values.
struct Link {
  int32_t reader;
  bool is_by_rows;  // Whether the step reads it by rows, and so could join the group.
};

// An entry in the linked list of the steps that read one value by rows.
struct RowRead {
  int32_t reader;
  int32_t previous;
};

// One for each step. Each starts as a group of its own. When groups merge, the candidate of the
// earliest step holds the fields of the whole group.
struct Candidate {
  Formula formula;
  InstructionId result = kNoInstruction;
  int32_t group = 0;  // The position of the group's earliest step.

  Array<int32_t> members;
  Array<Link> links;
  size_t rows = 0;     // The most rows that all its instructions can be divided into.
  size_t largest = 0;  // The size of its largest result that is computed by rows.
  size_t instructions = 0;
  bool reduces = false;  // Whether it reduces within its rows.
  int32_t seen_in = -1;  // The last search of MustFinishBefore that reached it.
  bool is_listed = false;

  bool ReadsByRows(size_t slot) const {
    return result != kNoInstruction &&
           std::ranges::none_of(formula.instructions, [&](const Instruction& instruction) {
             return instruction.input == static_cast<int32_t>(slot) && instruction.IsInvariant();
           });
  }
};

Candidate CandidateOf(const Step& step) {
  Candidate candidate;
  const auto is_empty = [](const Port& port) {
    return port.slot != kNone && port.tensor.size() == 0;
  };
  if (step.def->formula == nullptr || step.lacks_kernel || IsView(step) ||
      is_empty(step.outputs[0]) || std::ranges::any_of(step.inputs, is_empty)) {
    return candidate;
  }
  const StepCall call(step);
  candidate.formula = Formula((*call).inputs);
  candidate.result = step.def->formula(*call, step.plan, candidate.formula);
  if (step.note.on_gpu && !AdaptToGpu(candidate.formula, candidate.result)) return Candidate();
  candidate.instructions = candidate.formula.instructions.size();
  for (const Instruction& instruction : candidate.formula.instructions) {
    candidate.rows = std::gcd(candidate.rows, instruction.rows);
    candidate.reduces = candidate.reduces || ReducesWithinRows(instruction);
    if (!instruction.IsInvariant() && !instruction.IsSink())
      candidate.largest = std::max(candidate.largest, instruction.size);
  }
  return candidate;
}

// Whether two groups have rows that suit one region on their device.
bool SuitOneRegion(const Candidate& a, const Candidate& b, bool on_gpu) {
  const size_t rows = std::gcd(a.rows, b.rows);
  const size_t widest = std::max(a.largest, b.largest) / rows;
  if (on_gpu) return widest <= kWidestGpuRow || (!a.reduces && !b.reduces);
  return widest <= kWidestRegionRow || rows >= kLeastWideRegionRows;
}

// Whether a step that fuses with no other still runs faster as a region than by its own kernel.
bool IsFasterAsRegion(const Step& step, const Candidate& candidate) {
  if (candidate.result == kNoInstruction || candidate.rows < kLeastNarrowRows ||
      candidate.largest / candidate.rows > kWidestNarrowRow) {
    return false;
  }
  // The product's kernel is quick for one tall matrix, but not for many tiny ones.
  if (step.Is(kMatrixProduct)) return candidate.ReadsByRows(1);
  // These keep track of the rows that get no pick, which a region does in the same pass.
  return step.Is(kScatter) && step.plan.index.width == 1 &&
         (step.plan.reduce == Reduce::kMin || step.plan.reduce == Reduce::kMax ||
          step.plan.reduce == Reduce::kMean);
}

// The result of a gather, a broadcast or a fill is large, and cheap to compute again. So each
// reader gets its own copy of the step to fuse with, unless some reader needs the result stored
// anyway.
void CopyExpansions(StageBuilder& builder) {
  const auto expands = [&](const Port& port) {
    const Step* producer = port.slot != kNone ? builder[port.slot].producer : nullptr;
    return producer != nullptr && builder[port.slot].readers > 1 && !builder[port.slot].is_kept &&
           !producer->note.on_gpu && producer->plan.index.planes == 1 &&
           (producer->Is(kGather) || producer->Is(kBroadcast) || producer->Is(kIgnoresValues));
  };
  for (const auto& step : builder.steps) {
    if (std::ranges::none_of(step->inputs, expands)) continue;
    const Candidate candidate = CandidateOf(*step);
    for (size_t slot = 0; slot < step->inputs.size(); ++slot) {
      if (expands(step->inputs[slot]) && !candidate.ReadsByRows(slot))
        builder[step->inputs[slot].slot].must_be_stored = true;
    }
  }
  builder.Rewrite([&](Step& step) {
    for (Port& port : step.inputs) {
      if (!expands(port) || builder[port.slot].must_be_stored) continue;
      if (std::exchange(builder[port.slot].has_own_reader, true))
        port.slot = builder.InsertCopy(*builder[port.slot].producer).slot;
    }
  });
}

class Grouping {
 public:
  explicit Grouping(StageBuilder& builder) : builder_(builder) {
    for (const auto& step : builder.steps) Add(*step);
    // This comes second, so that it never keeps a value from fusing with the step that reads it.
    for (size_t at = 0; at < candidates_.size(); ++at) JoinSiblings(static_cast<int32_t>(at));
  }

  // Replaces the builder's steps with the groups. Each goes where its last step was, or earlier if
  // another group needs its results.
  void List() {
    Steps listed;
    for (size_t at = 0; at < candidates_.size(); ++at) {
      if (GroupOf(at).members.back() == static_cast<int32_t>(at)) List(GroupOf(at), listed);
    }
    builder_.steps = std::move(listed);
  }

 private:
  Candidate& GroupOf(size_t at) { return candidates_[candidates_[at].group]; }

  // The position of the step that produces a value, or kNone.
  int32_t ProducerOf(const Port& port) {
    return port.slot != kNone ? builder_[port.slot].position : kNone;
  }

  // Makes a group of the next step, and merges it with the producers that it reads by rows.
  void Add(const Step& step) {
    const auto at = static_cast<int32_t>(candidates_.size());
    Candidate& candidate = candidates_.push_back(CandidateOf(step));
    candidate.group = at;
    candidate.members = {at};
    Array<int32_t> partners;
    for (size_t slot = 0; slot < step.inputs.size(); ++slot) {
      const int32_t producer = ProducerOf(step.inputs[slot]);
      if (producer == kNone) continue;
      const Candidate& made = candidates_[producer];
      const bool is_by_rows = made.result != kNoInstruction &&
                              !made.formula[made.result].IsSink() && candidate.ReadsByRows(slot);
      GroupOf(producer).links.push_back({at, is_by_rows});
      if (is_by_rows) partners.push_back(producer);
    }
    for (const Port& port : step.outputs) builder_[port.slot].position = at;
    for (const int32_t partner : partners) Merge(partner, at);
    // Copies of one gather are merged again where they can be, so that it is computed once.
    for (const int32_t partner : partners) {
      if (!builder_.steps[partner]->Is(kGather)) continue;
      for (int32_t copy = partner; copy-- > std::max(0, partner - kMostLinksToFollow);) {
        if (!AreCopies(copy, partner)) continue;
        Merge(copy, partner);
        break;
      }
    }
  }

  // Merges a step's group with earlier ones that read the same large input by rows, such as two
  // scatters by the same indices. The input is then read once, and the indices are checked once.
  // Wide rows gain too little from that, and their scatters would crowd each other out of cache.
  // On a GPU every merge saves a dispatch, whatever the sizes.
  void JoinSiblings(int32_t at) {
    const Step& step = *builder_.steps[at];
    const bool on_gpu = step.note.on_gpu;
    // By itself, a reduction to a few columns takes many rows as one, and is much faster.
    if (!on_gpu && step.Is(kReducesAxes) && GroupOf(at).members.size() == 1 &&
        step.result().size() > 1 && step.result().size() <= kWidestNarrowRow) {
      return;
    }
    for (size_t slot = 0; slot < step.inputs.size(); ++slot) {
      const Port& port = step.inputs[slot];
      if (port.slot == kNone || port.tensor.size() < (on_gpu ? 2 : kLeastNarrowRows) ||
          !candidates_[at].ReadsByRows(slot)) {
        continue;
      }
      int32_t& last = builder_[port.slot].last_row_read;
      for (int32_t read = last, tries = 0; read != kNone && tries < kMostSiblingsToTry;
           read = row_reads_[read].previous, ++tries) {
        const int32_t sibling = row_reads_[read].reader;
        const Candidate& a = GroupOf(sibling);
        const Candidate& b = GroupOf(at);
        if (on_gpu || std::max(a.largest, b.largest) / std::gcd(a.rows, b.rows) <= kWidestNarrowRow)
          Merge(sibling, at);
        if (&GroupOf(sibling) == &GroupOf(at)) break;
      }
      row_reads_.push_back({at, last});
      last = static_cast<int32_t>(row_reads_.size()) - 1;
    }
  }

  bool AreCopies(int32_t a, int32_t b) const {
    const Step& first = *builder_.steps[a];
    const Step& second = *builder_.steps[b];
    return first.def == second.def && candidates_[a].result != kNoInstruction &&
           !first.note.members.empty() && first.note.members == second.note.members;
  }

  // Whether group `to` needs `from` to have finished: it reads one of its values other than by
  // rows, or through a third group. Merging the two would then make a cycle. A long search counts
  // as yes.
  bool MustFinishBefore(int32_t from, int32_t to) {
    ++searches_;
    Array<int32_t> reached = {from};
    for (int followed = 0; !reached.empty();) {
      const int32_t group = reached.back();
      reached.pop_back();
      for (const Link& link : candidates_[group].links) {
        const int32_t next = candidates_[link.reader].group;
        if (++followed > kMostLinksToFollow) return true;
        if (next == to && (group != from || !link.is_by_rows)) return true;
        if (next != to && std::exchange(candidates_[next].seen_in, searches_) != searches_)
          reached.push_back(next);
      }
    }
    return false;
  }

  void Merge(int32_t earlier, int32_t later) {
    const int32_t into = std::min(candidates_[earlier].group, candidates_[later].group);
    const int32_t other = std::max(candidates_[earlier].group, candidates_[later].group);
    Candidate& a = candidates_[into];
    Candidate& b = candidates_[other];
    const bool on_gpu = builder_.steps[into]->note.on_gpu;
    if (into == other || on_gpu != builder_.steps[other]->note.on_gpu ||
        a.instructions + b.instructions > kMostInstructions || !SuitOneRegion(a, b, on_gpu) ||
        MustFinishBefore(into, other) || MustFinishBefore(other, into)) {
      return;
    }
    a.rows = std::gcd(a.rows, b.rows);
    a.largest = std::max(a.largest, b.largest);
    a.reduces = a.reduces || b.reduces;
    a.instructions += b.instructions;
    for (const int32_t member : b.members) {
      candidates_[member].group = into;
      AddInOrder(a.members, member);
    }
    a.links.Append(b.links);
    a.links.EraseIf([&](const Link& link) { return candidates_[link.reader].group == into; });
  }

  void List(Candidate& group, Steps& listed) {
    if (std::exchange(group.is_listed, true)) return;
    for (const int32_t member : group.members) {
      for (const Port& port : builder_.steps[member]->inputs) {
        if (ProducerOf(port) != kNone) List(GroupOf(ProducerOf(port)), listed);
      }
    }
    // After this, `readers` counts only the steps that come after the group.
    for (const int32_t member : group.members) {
      for (const Port& port : builder_.steps[member]->inputs) {
        if (port.slot != kNone) --builder_[port.slot].readers;
      }
    }
    Shared<Step>& first = builder_.steps[group.members[0]];
    const bool is_region = group.members.size() > 1 || IsFasterAsRegion(*first, group);
    listed.push_back(is_region ? BuildRegion(group) : std::move(first));
  }

  Shared<Step> BuildRegion(const Candidate& group);

  StageBuilder& builder_;
  Array<Candidate> candidates_;
  Array<RowRead> row_reads_;
  int32_t searches_ = 0;
};

Shared<Step> Grouping::BuildRegion(const Candidate& group) {
  auto fused = Shared<Step>::Make();
  fused->note.op = kFusedOp;
  const auto is_within = [&](const Port& port) {
    return ProducerOf(port) != kNone && &GroupOf(ProducerOf(port)) == &group;
  };
  const bool on_gpu = fused->note.on_gpu = builder_.steps[group.members[0]]->note.on_gpu;
  RegionBuilder region(!on_gpu);
  Array<uint8_t> is_spare;
  Array<IndexOrigin> origins;
  for (const int32_t member : group.members) {
    Step& step = *builder_.steps[member];
    Array<RegionBuilder::Source> sources;
    for (const Port& port : step.inputs) {
      if (is_within(port)) {
        sources.push_back({.instruction = candidates_[ProducerOf(port)].result});
        continue;
      }
      const auto known = std::ranges::find(fused->inputs, port.slot, &Port::slot);
      sources.push_back({.input = static_cast<int32_t>(known - fused->inputs.begin())});
      if (known != fused->inputs.end() || port.slot == kNone) continue;
      fused->inputs.push_back(port);
      const StageBuilder::Usage& usage = builder_[port.slot];
      is_spare.push_back(usage.is_computed && !usage.is_kept && usage.readers == 0 ? 1 : 0);
    }
    Candidate& candidate = candidates_[member];
    const bool is_sink = candidate.formula[candidate.result].IsSink();
    auto added = static_cast<InstructionId>(region.instructions().size());
    candidate.result = region.Add(candidate.formula, candidate.result, sources);
    for (; on_gpu && static_cast<size_t>(added) < region.instructions().size(); ++added) {
      if (region.instructions()[added].opcode != Opcode::kResolve) continue;
      const size_t slot = IndexInput(*step.def);
      const Blame blame = BlameForPort(builder_.program(), step, step.note, slot);
      origins.push_back({added, blame.op->name, blame.op->input(blame.input).name,
                         step.inputs[slot].tensor.shape});
    }
    const StageBuilder::Usage& result = builder_[step.outputs[0].slot];
    if (is_sink || result.readers > 0 || result.is_kept) {
      region.Store(candidate.result, static_cast<int32_t>(fused->outputs.size()));
      fused->outputs.push_back(step.outputs[0]);
    }
    StageBuilder::Absorb(*fused, step);
    fused->note.reason = step.note.reason;
  }
  if (on_gpu) {
    fused->gpu_region =
        Shared<const GpuRegion>::Make(DescribeForGpu(region.instructions(), origins));
    return fused;
  }
  fused->region = Shared<const Region>::Make(LayOut(region.instructions(), group.rows, is_spare));
  fused->note.generated = fused->region->generated;
  return fused;
}

}  // namespace

void FormRegions(StageBuilder& builder) {
  CopyExpansions(builder);
  Grouping(builder).List();
  builder.Recount();
}

}  // namespace strew
