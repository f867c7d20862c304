#include "graph/grouping.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/simplify.h"
#include "regions/builder.h"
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

// A step that reads a group's values.
struct Link {
  int32_t reader;
  bool is_by_rows;  // Whether it could do so within the group.
};

// A step; and, for the first of a group, the group.
struct Node {
  Formula formula;
  InstructionId result = kNoInstruction;
  int32_t group = 0;
  Array<int32_t> members;
  Array<Link> links;
  size_t rows = 0;
  size_t largest = 0;
  size_t instructions = 0;
  int32_t seen_in = -1;
  bool is_listed = false;

  bool ReadsByRows(size_t slot) const {
    return result != kNoInstruction &&
           std::ranges::none_of(formula.instructions, [&](const Instruction& instruction) {
             return instruction.input == static_cast<int32_t>(slot) && instruction.IsInvariant();
           });
  }
};

Node NodeOf(const Step& step) {
  Node node;
  const auto is_empty = [](const Port& port) {
    return port.slot != kNone && port.tensor.size() == 0;
  };
  if (step.def->formula == nullptr || (step.note.on_gpu && !step.Is(kElementwise)) ||
      IsView(step) || is_empty(step.outputs[0]) || std::ranges::any_of(step.inputs, is_empty)) {
    return node;
  }
  const StepCall call(step);
  node.formula = Formula((*call).inputs);
  node.result = step.def->formula(*call, step.plan, node.formula);
  node.instructions = node.formula.instructions.size();
  for (const Instruction& instruction : node.formula.instructions) {
    node.rows = std::gcd(node.rows, instruction.rows);
    if (!instruction.IsInvariant() && !instruction.IsSink())
      node.largest = std::max(node.largest, instruction.size);
  }
  return node;
}

// A region lies on one device. A GPU's has one size, since each thread takes the same elements of
// all.
bool MayMeet(const Step& a, const Step& b) {
  return a.note.on_gpu == b.note.on_gpu &&
         (!a.note.on_gpu || a.result().size() == b.result().size());
}

// What a gather or a broadcast gives is made again by each reader, rather than held for them.
void CopyExpansions(StageBuilder& builder) {
  constexpr int32_t kIsHeld = -1;
  const auto expands = [&](const Port& port) {
    const Step* producer = port.slot != kNone ? builder[port.slot].producer : nullptr;
    return producer != nullptr && builder[port.slot].readers > 1 && !builder[port.slot].is_kept &&
           !producer->note.on_gpu && producer->plan.index.planes == 1 &&
           (producer->Is(kGather) || producer->Is(kBroadcast) || producer->Is(kIgnoresValues));
  };
  for (const auto& step : builder.steps) {
    if (std::ranges::none_of(step->inputs, expands)) continue;
    const Node node = NodeOf(*step);
    for (size_t slot = 0; slot < step->inputs.size(); ++slot) {
      if (expands(step->inputs[slot]) && !node.ReadsByRows(slot))
        builder[step->inputs[slot].slot].mark = kIsHeld;
    }
  }
  builder.Rewrite([&](Step& step) {
    for (Port& port : step.inputs) {
      if (!expands(port) || builder[port.slot].mark == kIsHeld) continue;
      if (builder[port.slot].mark++ > 0)
        port.slot = builder.InsertCopy(*builder[port.slot].producer).slot;
    }
  });
}

class Grouping {
 public:
  explicit Grouping(StageBuilder& builder) : builder_(builder) {
    for (const auto& step : builder.steps) Add(*step);
  }

  // Each group comes where its last step was, or earlier if another needs it.
  void List() {
    Steps listed;
    for (size_t at = 0; at < nodes_.size(); ++at) {
      if (GroupOf(at).members.back() == static_cast<int32_t>(at)) List(GroupOf(at), listed);
    }
    builder_.steps = std::move(listed);
  }

 private:
  Node& GroupOf(size_t at) { return nodes_[nodes_[at].group]; }

  // The position of the step that makes a value, or kNone.
  int32_t ProducerOf(const Port& port) {
    return port.slot != kNone ? builder_[port.slot].mark - 1 : kNone;
  }

  void Add(const Step& step) {
    const auto at = static_cast<int32_t>(nodes_.size());
    Node& node = nodes_.push_back(NodeOf(step));
    node.group = at;
    node.members = {at};
    Array<int32_t> partners;
    for (size_t slot = 0; slot < step.inputs.size(); ++slot) {
      const int32_t producer = ProducerOf(step.inputs[slot]);
      if (producer == kNone) continue;
      const Node& made = nodes_[producer];
      const bool is_by_rows = made.result != kNoInstruction &&
                              !made.formula[made.result].IsSink() && node.ReadsByRows(slot);
      GroupOf(producer).links.push_back({at, is_by_rows});
      if (is_by_rows) partners.push_back(producer);
    }
    for (const Port& port : step.outputs) builder_[port.slot].mark = at + 1;
    for (const int32_t partner : partners) Merge(partner, at);
    // Copies of one gather are one again, if they can be.
    for (const int32_t partner : partners) {
      if (!builder_.steps[partner]->Is(kGather)) continue;
      for (int32_t twin = partner; twin-- > std::max(0, partner - kMostLinksToFollow);) {
        if (!AreTwins(twin, partner)) continue;
        Merge(twin, partner);
        break;
      }
    }
  }

  bool AreTwins(int32_t a, int32_t b) const {
    const Step& first = *builder_.steps[a];
    const Step& second = *builder_.steps[b];
    return first.def == second.def && nodes_[a].result != kNoInstruction &&
           !first.note.members.empty() && first.note.members == second.note.members;
  }

  // Whether `to` needs something of `from` that it could not get within one pass.
  bool Waits(int32_t from, int32_t to) {
    ++searches_;
    Array<int32_t> reached = {from};
    for (int followed = 0; !reached.empty();) {
      const int32_t group = reached.back();
      reached.pop_back();
      for (const Link& link : nodes_[group].links) {
        const int32_t next = nodes_[link.reader].group;
        if (++followed > kMostLinksToFollow) return true;
        if (next == to && (group != from || !link.is_by_rows)) return true;
        if (next != to && std::exchange(nodes_[next].seen_in, searches_) != searches_)
          reached.push_back(next);
      }
    }
    return false;
  }

  void Merge(int32_t earlier, int32_t later) {
    const int32_t into = std::min(nodes_[earlier].group, nodes_[later].group);
    const int32_t other = std::max(nodes_[earlier].group, nodes_[later].group);
    Node& a = nodes_[into];
    Node& b = nodes_[other];
    const size_t rows = std::gcd(a.rows, b.rows);
    const size_t largest = std::max(a.largest, b.largest);
    if (into == other || !MayMeet(*builder_.steps[into], *builder_.steps[other]) ||
        a.instructions + b.instructions > kMostInstructions ||
        (rows < kLeastWideRegionRows && largest / rows > kWidestRegionRow) || Waits(into, other) ||
        Waits(other, into)) {
      return;
    }
    a.rows = rows;
    a.largest = largest;
    a.instructions += b.instructions;
    for (const int32_t member : b.members) {
      nodes_[member].group = into;
      AddInOrder(a.members, member);
    }
    a.links.Append(b.links);
    a.links.EraseIf([&](const Link& link) { return nodes_[link.reader].group == into; });
  }

  void List(Node& group, Steps& listed) {
    if (std::exchange(group.is_listed, true)) return;
    for (const int32_t member : group.members) {
      for (const Port& port : builder_.steps[member]->inputs) {
        if (ProducerOf(port) != kNone) List(GroupOf(ProducerOf(port)), listed);
      }
    }
    // What is left of a value's readers are those that come later.
    for (const int32_t member : group.members) {
      for (const Port& port : builder_.steps[member]->inputs) {
        if (port.slot != kNone) --builder_[port.slot].readers;
      }
    }
    if (builder_.steps[group.members[0]]->note.on_gpu) return ListForGpu(group, listed);
    listed.push_back(group.members.size() > 1 ? Assemble(group)
                                              : std::move(builder_.steps[group.members[0]]));
  }

  // The steps stay as they are, for the host to print. The last one's note speaks for all.
  void ListForGpu(const Node& group, Steps& listed) {
    Step& last = *builder_.steps[group.members.back()];
    for (const int32_t member : group.members) {
      Step& step = *builder_.steps[member];
      listed.push_back(std::move(builder_.steps[member]));
      if (&step == &last) break;
      const ValueId slot = step.outputs[0].slot;
      if (builder_[slot].readers > 0 || builder_[slot].is_kept) last.note.outputs.push_back(slot);
      StageBuilder::Absorb(last, step);
      step.note.members.clear();
      last.note.op = kFusedOp;
      ++last.joined;
    }
  }

  Shared<Step> Assemble(const Node& group);

  StageBuilder& builder_;
  Array<Node> nodes_;
  int32_t searches_ = 0;
};

Shared<Step> Grouping::Assemble(const Node& group) {
  auto fused = Shared<Step>::Make();
  fused->note.op = kFusedOp;
  const auto is_within = [&](const Port& port) {
    return ProducerOf(port) != kNone && &GroupOf(ProducerOf(port)) == &group;
  };
  RegionBuilder region;
  Array<uint8_t> is_spare;
  for (const int32_t member : group.members) {
    Step& step = *builder_.steps[member];
    Array<RegionBuilder::Source> sources;
    for (const Port& port : step.inputs) {
      if (is_within(port)) {
        sources.push_back({.instruction = nodes_[ProducerOf(port)].result});
        continue;
      }
      const auto known = std::ranges::find(fused->inputs, port.slot, &Port::slot);
      sources.push_back({.input = static_cast<int32_t>(known - fused->inputs.begin())});
      if (known != fused->inputs.end() || port.slot == kNone) continue;
      fused->inputs.push_back(port);
      const StageBuilder::Usage& usage = builder_[port.slot];
      is_spare.push_back(usage.is_computed && !usage.is_kept && usage.readers == 0 ? 1 : 0);
    }
    Node& node = nodes_[member];
    const bool is_sink = node.formula[node.result].IsSink();
    node.result = region.Add(node.formula, node.result, sources);
    const StageBuilder::Usage& result = builder_[step.outputs[0].slot];
    if (is_sink || result.readers > 0 || result.is_kept) {
      region.Store(node.result, static_cast<int32_t>(fused->outputs.size()));
      fused->outputs.push_back(step.outputs[0]);
    }
    StageBuilder::Absorb(*fused, step);
    fused->note.reason = step.note.reason;
  }
  fused->region = Shared<const Region>::Make(LayOut(region.instructions(), group.rows, is_spare));
  return fused;
}

}  // namespace

void FormRegions(StageBuilder& builder) {
  CopyExpansions(builder);
  Grouping(builder).List();
  builder.Recount();
}

}  // namespace strew
