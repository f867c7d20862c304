#include "graph/control.h"

#include <utility>

#include "core/array.h"
#include "core/shared.h"
#include "dense/fill.h"
#include "graph/program.h"
#include "graph/sequence.h"

namespace strew {
namespace {

using enum DType;

enum class Use : uint8_t { kCarried, kAppended, kStacked };

struct Subprograms {
  Program programs[2];
  // For each output of a loop: how it is collected, and its value if no trip is stacked.
  Array<Use> uses;
  Array<Tensor> empty_stacks;
};

// An OpDef has no state, so the address of the bodies is passed as a constant first input.
Subprograms& SubprogramsOf(const Call& call) { return **call[0].data<Subprograms*>(); }

// The storage of a tensor that must have one element.
const Buffer& ScalarStorage(const Tensor& tensor, DType dtype, const char* name) {
  if (tensor.dtype != dtype || tensor.size() != 1) {
    Fail(tensor.dtype != dtype ? Code::kDType : Code::kShape,
         "{} is {} of shape {}, but must be one {}", name, tensor.dtype, tensor.shape, dtype);
  }
  return tensor.storage;
}

bool IsTrue(const Tensor& condition) {
  return *ScalarStorage(condition, kBool, "the condition").data<uint8_t>() != 0;
}

void RunBranch(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  Subprograms& owned = SubprogramsOf(call);
  const Feeds feeds = call.inputs.subspan(2);
  const size_t first = owned.programs[0].feed_count;
  outputs[0] = PackSequence(IsTrue(call[1]) ? Run(owned.programs[0], feeds.first(first))
                                            : Run(owned.programs[1], feeds.subspan(first)));
}

// Counts a loop's trips, and the total of all loops within the outermost, and enforces the limits.
class TripCounter {
 public:
  TripCounter() {
    if (depth_++ == 0) nested_ = 0;
  }
  TripCounter(const TripCounter&) = delete;
  TripCounter& operator=(const TripCounter&) = delete;
  ~TripCounter() { --depth_; }

  int made() const { return made_; }
  void Count() {
    if (++made_ <= kMostTrips && ++nested_ <= kMostNestedTrips) return;
    Fail(Code::kGraph, "it may be endless: a loop may make {} trips, and {} with those within it",
         kMostTrips, kMostNestedTrips);
  }

 private:
  static inline thread_local int depth_ = 0;
  static inline thread_local int nested_ = 0;
  int made_ = 0;
};

void RunLoop(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  Subprograms& owned = SubprogramsOf(call);
  const int64_t most = *ScalarStorage(call[1], kInt64, "the trip count").data<int64_t>();
  bool goes_on = IsTrue(call[2]);
  Tensor trip;
  const Tensor truth = Filled(kBool, {}, 1);
  const Tensor no_items = PackSequence({});

  // For each output: its latest value if it is carried, and otherwise its pieces so far.
  Array<Array<Tensor>> collected(owned.uses.size());
  Array<const Tensor*> feeds;
  feeds.Append(call.inputs.subspan(1));
  feeds[0] = &trip;
  feeds[1] = &truth;
  for (size_t at = 0; at < collected.size() && owned.uses[at] != Use::kStacked; ++at) {
    collected[at].push_back(*feeds[2 + at]);
    feeds[2 + at] = owned.uses[at] == Use::kCarried ? collected[at].data() : &no_items;
  }
  for (TripCounter trips; goes_on && trips.made() < most;) {
    trip = Filled(kInt64, {}, trips.made());
    trips.Count();
    const Array<Tensor> results = Run(owned.programs[0], feeds);
    goes_on = IsTrue(results[0]);
    for (size_t at = 0; at < collected.size(); ++at) {
      if (owned.uses[at] != Use::kCarried) collected[at].emplace_back();
      collected[at].back() = results[1 + at];
    }
  }

  Array<Tensor> finals;
  for (size_t at = 0; at < collected.size(); ++at) {
    const Use use = owned.uses[at];
    if (collected[at].empty()) {
      finals.push_back(owned.empty_stacks[at]);
    } else {
      finals.push_back(use == Use::kCarried ? collected[at][0]
                                            : Join(collected[at], 0, use == Use::kStacked));
    }
  }
  outputs[0] = PackSequence(finals);
}

constexpr std::initializer_list<Input> kInputs = {{"inputs", Role::kData, Arity::kRepeated}};

// An OpDef has a fixed number of outputs, so all results are packed into one sequence. AddControl
// adds a sequenceAt to unpack each.
constexpr OpDef ControlOp(const char* name, decltype(OpDef::run) run) {
  return {.name = name,
          .inputs = kInputs,
          .outputs = kResult<SequenceType>,
          .traits = Traits(Trait::kShapeFromValues),
          .plan = PlanSequence,
          .run = run};
}

constexpr OpDef kBranch = ControlOp("if", RunBranch);
constexpr OpDef kLoop = ControlOp("loop", RunLoop);

// What is known of a value that may be either `a` or `b`.
Value EitherOf(const Value& a, const Value& b) {
  if (a.tensor.dtype != b.tensor.dtype) {
    Fail(Code::kDType, "an output may be {} or {}, but needs one dtype", a.tensor.dtype,
         b.tensor.dtype);
  }
  Value either{{{}, a.tensor.dtype, {}},
               a.has_rank && b.has_rank && a.tensor.rank() == b.tensor.rank()};
  for (int axis = 0; either.has_rank && axis < a.tensor.rank(); ++axis) {
    const int64_t size = a.tensor.shape[axis];
    either.tensor.shape.Append(size == b.tensor.shape[axis] ? size : kUnknown);
  }
  return either;
}

Value StackOf(const Value& piece) {
  Value stack{{{kUnknown}, piece.tensor.dtype, {}}, piece.has_rank};
  if (piece.has_rank) stack.tensor.shape.Append(piece.tensor.shape);
  return stack;
}

const Value& ResultOf(const Body& body, size_t at) {
  return body.graph->value(body.graph->Require(body.results[at].text));
}

Program CompileBody(const Body& body) {
  Array<ValueId> results;
  for (const Entry& result : body.results) results.push_back(body.graph->Require(result.text));
  return Compile(*body.graph, results);
}

}  // namespace

void AddControl(Graph& graph, std::span<const String> inputs, std::span<const Body> bodies,
                std::span<const String> outputs) {
  Graph::Transaction transaction(graph);
  const bool is_loop = bodies.size() == 1;
  const auto owned = Shared<Subprograms>::Make();
  Operation control;
  control.def = is_loop ? &kLoop : &kBranch;
  control.label = graph.NextLabel(outputs[0]);
  control.subprograms = owned;
  const auto add_constant = [&](DType dtype, Element value) {
    control.operands.push_back({graph.AddConstant({}, Filled(dtype, {}, value), kDefaultLayout)});
  };
  add_constant(kUint64, reinterpret_cast<uintptr_t>(owned.get()));
  for (size_t at = 0; at < inputs.size(); ++at) {
    if (is_loop && at < 2 && inputs[at].empty()) {
      add_constant(at == 0 ? kInt64 : kBool, at == 0 ? INT64_MAX : 1);
    } else {
      control.operands.push_back({graph.Require(inputs[at])});
    }
  }

  for (size_t at = 0; at < bodies.size(); ++at) owned->programs[at] = CompileBody(bodies[at]);
  Array<Value> known_outputs;
  for (size_t at = 0; at < outputs.size(); ++at) {
    const size_t result = is_loop ? at + 1 : at;
    const String& key = bodies[0].results[result].key;
    const Use use = key == "stacked"    ? Use::kStacked
                    : key == "appended" ? Use::kAppended
                                        : Use::kCarried;
    const Value& made = ResultOf(bodies[0], result);
    owned->uses.push_back(use);
    owned->empty_stacks.push_back(bodies[0].results[result].numbers);
    known_outputs.push_back(
        use == Use::kStacked ? StackOf(made)
                             : EitherOf(made, is_loop ? graph.value(control.operands[3 + at].value)
                                                      : ResultOf(bodies[1], at)));
  }

  const String unnamed;
  const String label = control.label;
  const ValueId sequence = graph.AddOperation(std::move(control), {&unnamed, 1});
  for (size_t at = 0; at < outputs.size(); ++at) {
    const Value& known = known_outputs[at];
    Attrs attrs = Attrs().Set(Attr::kK, at).Set(Attr::kDType, known.tensor.dtype);
    if (known.has_rank) attrs.SetList(Attr::kShape, known.tensor.shape);
    Operation item;
    item.def = FindSequenceOp("sequenceAt");
    item.label = Format("{}.{}", label, at + 1);
    item.operands.push_back({sequence});
    item.SetAttrs(attrs);
    graph.AddOperation(std::move(item), outputs.subspan(at, 1));
  }
  transaction.Commit();
}

}  // namespace strew
