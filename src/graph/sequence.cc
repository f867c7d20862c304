#include "graph/sequence.h"

#include <cstring>

#include "core/error.h"
#include "indexing/addressing.h"
#include "ops/registry.h"
#include "ops/run.h"

namespace strew {
namespace {

using enum Attr;

// Precedes each item's elements.
struct Header {
  Shape shape;
  DType dtype;
};

// Copies out all the items, or just the one at position `only`.
Array<Tensor> Unpack(const Tensor& sequence, int64_t only = -1) {
  Array<Tensor> items;
  const uint8_t* next = sequence.data();
  for (int64_t at = 0; next < sequence.data() + sequence.size(); ++at) {
    Header header;
    std::memcpy(static_cast<void*>(&header), next, sizeof header);
    Tensor item{header.shape, header.dtype, {}};
    next += sizeof header;
    if (only < 0 || at == only) {
      std::memcpy(item.Writable().data(), next, item.bytes());
      items.push_back(item);
    }
    next += item.bytes();
  }
  return items;
}

DType ItemType(const Call& call) { return call.attrs.Choice(kDType, DType::kFloat32); }

void PlanItem(const Call& call, Plan& plan) {
  plan.shape() = call.attrs.List(kShape);
  plan.has_open_rank = !call.attrs.Has(kShape);
}

void RunAt(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  outputs[0] = Unpack(call[0], call.attrs.Integer(kK))[0];
}

void RunInsert(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  Array<Tensor> items = Unpack(call[0]);
  const int64_t count = std::ssize(items);
  int64_t at = count;
  if (const Tensor* position = call.Optional(2)) {
    RequireIndices(*position, "position");
    if (position->size() == 1) at = position->IntegerAt(0);
    if (position->size() != 1 || at < -count || at > count) {
      Fail(Code::kIndex, "position must be one number from -{} to {}", count, count);
    }
    if (at < 0) at += count;
  }
  items.Insert(static_cast<size_t>(at), call[1]);
  outputs[0] = PackSequence(items);
}

void RunJoin(const Call& call, const Plan& plan, Tensor* outputs) {
  Array<Tensor> items = Unpack(call[0]);
  if (items.empty()) Fail(Code::kShape, "the sequence is empty");
  outputs[0] = Join(items, call.attrs.Integer(kAxis), call.attrs.Flag(kKeepDims));
  if (outputs[0].dtype != plan.dtype()) Fail(Code::kDType, "the items differ in dtype");
}

constexpr OpDef kOps[] = {
    {.name = "sequenceAt",
     .inputs = {{"sequence"}},
     .outputs = kResult<ItemType>,
     .optional = SetOf(kK, kDType, kShape),
     .traits = Traits(Trait::kShapeFromValues),
     .plan = PlanItem,
     .run = RunAt},
    {.name = "sequenceInsert",
     .inputs = {{"sequence"}, {"item"}, {"position", Role::kIndices, Arity::kOptional}},
     .outputs = kResult<SequenceType>,
     .traits = Traits(Trait::kShapeFromValues),
     .plan = PlanSequence,
     .run = RunInsert},
    {.name = "sequenceJoin",
     .inputs = {{"sequence"}},
     .outputs = kResult<ItemType>,
     .optional = SetOf(kAxis, kKeepDims, kDType),
     .traits = Traits(Trait::kShapeFromValues),
     .plan = PlanItem,
     .run = RunJoin},
};

}  // namespace

DType SequenceType(const Call& /*call*/) { return DType::kUint8; }

void PlanSequence(const Call& /*call*/, Plan& plan) { plan.shape() = {kUnknown}; }

Tensor PackSequence(std::span<const Tensor> items) {
  int64_t bytes = 0;
  for (const Tensor& item : items)
    bytes += static_cast<int64_t>(item.bytes()) + int{sizeof(Header)};
  CheckShape({bytes});
  Tensor sequence = Tensor::Allocate(DType::kUint8, {bytes});
  uint8_t* next = sequence.data();
  for (const Tensor& item : items) {
    const Header header{item.shape, item.dtype};
    std::memcpy(next, &header, sizeof header);
    std::memcpy(next + sizeof header, item.data(), item.bytes());
    next += sizeof header + item.bytes();
  }
  return sequence;
}

Tensor Join(std::span<Tensor> items, int64_t axis, bool stacks) {
  const Attrs attrs = Attrs().Set(kAxis, axis);
  Array<const Tensor*> inputs;
  for (Tensor& item : items) {
    inputs.push_back(&item);
    if (!stacks) continue;
    Shape& shape = item.shape;
    shape.Append(1);
    for (int last = shape.rank() - 1; last > NormalizeAxis(axis, shape); --last) {
      std::swap(shape[last], shape[last - 1]);
    }
  }
  const OpDef& concat = *FindOp("concat");
  Plan plan;
  MakePlan(concat, {inputs, attrs}, plan);
  return RunOp(concat, {inputs, attrs}, plan)[0];
}

const OpDef* FindSequenceOp(const char* name) { return FindOp(name, kOps); }

}  // namespace strew
