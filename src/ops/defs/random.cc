// random, randomNormal, randomInt and dropout. The seed, and randomInt's `high`, are each either
// an input or an attribute.
#include "kernels/random.h"

#include <algorithm>

#include "core/error.h"
#include "core/threads.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "dense/reduce.h"
#include "indexing/addressing.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;

constexpr Input kSeedInput = {"seed", Role::kIndices, Arity::kOptional};
constexpr std::initializer_list<Input> kOnlySeed = {kSeedInput};

void CheckSeed(const Call& call, size_t slot) {
  const Tensor* seed = call.Optional(slot);
  if ((seed != nullptr) == call.attrs.Has(kSeed)) {
    Fail(Code::kArgument, "it needs one seed: an integer, or a one-element integer tensor");
  }
  if (seed == nullptr) return;
  RequireIndices(*seed, "seed");
  if (seed->shape.IsKnown() && seed->size() != 1) {
    Fail(Code::kShape, "seed has shape {}, but must have one element", seed->shape);
  }
}

// The seed as 64 bits of two's complement, so that one value gives one stream in any dtype.
uint64_t SeedOf(const Call& call, size_t slot) {
  const Tensor* seed = call.Optional(slot);
  if (seed == nullptr) return call.attrs.Integer(kSeed);
  return *Cast(*seed, DType::kInt64).data<uint64_t>();
}

void Draw(const RandomJob& job, const Tensor& out) {
  const size_t count = out.size();
  // For ParallelFor: drawing one value takes about as long as copying this many bytes.
  constexpr uint64_t kBytesEach = 16;
  ParallelFor((count + kRandomBlock - 1) / kRandomBlock, kRandomBlock * kBytesEach,
              [&](size_t begin, size_t end) {
                for (size_t at = begin * kRandomBlock; begin++ < end; at += kRandomBlock) {
                  DrawBlock(job, out.data(), at, std::min(kRandomBlock, count - at));
                }
              });
}

void PlanRandom(const Call& call, Plan& plan) {
  CheckSeed(call, 0);
  TakeOutputShape(call, kShape, plan);
}

template <Stream kStream>
void RunRandom(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  Draw({kStream, SeedOf(call, 0)}, outputs[0].Writable());
}

bool IsValidHigh(int64_t high) { return high >= 1 && high <= int64_t{1} << 31; }

// With an input `high`, this fills `walks[0]` with its broadcast to the result.
void PlanRandomInt(const Call& call, Plan& plan) {
  PlanRandom(call, plan);
  const Tensor* const highs = call.Optional(1);
  if ((highs != nullptr) == call.attrs.Has(kHigh))
    Fail(Code::kArgument, "it needs one high: an integer, or an integer tensor");
  if (highs == nullptr) {
    if (const int64_t high = call.attrs.Integer(kHigh); !IsValidHigh(high))
      Fail(Code::kArgument, "high is {}, but must be from 1 to 2^31", high);
    return;
  }
  RequireIndices(*highs, "high");
  const Shape& shape = plan.shape();
  const int lead = shape.rank() - highs->rank();
  bool fits = lead >= 0;
  for (int axis = 0; fits && axis < highs->rank(); ++axis)
    fits = SizesAgree(highs->shape[axis], 1) || SizesAgree(highs->shape[axis], shape[lead + axis]);
  if (!fits)
    Fail(Code::kShape, "high has shape {}, which does not broadcast to {}", highs->shape, shape);
  plan.walks[0] = BroadcastWalk(shape, call.inputs.subspan(1));
}

void CheckHighs(const Tensor& highs) {
  const auto is_valid = [&](Reduce extreme) {
    return IsValidHigh(ReduceSplit(highs, {1, highs.size(), 1}, extreme).IntegerAt(0));
  };
  if (is_valid(Reduce::kMin) && is_valid(Reduce::kMax)) return;
  size_t at = 0;
  while (IsValidHigh(highs.IntegerAt(at))) ++at;
  Fail(Code::kArgument, "element {} of high is not from 1 to 2^31", at);
}

void RunRandomInt(const Call& call, const Plan& plan, Tensor* outputs) {
  RandomJob job{Stream::kInteger, SeedOf(call, 0),
                static_cast<uint32_t>(call.attrs.Integer(kHigh))};
  const Tensor& out = outputs[0].Writable();
  if (const Tensor* highs = call.Optional(1); highs != nullptr && out.size() > 0) {
    CheckHighs(*highs);
    // Each value is drawn over its own limit. As int32, 2^31 wraps and keeps its bits.
    const MapInput limits[] = {{highs, DType::kInt32}};
    Map(plan.walks[0], limits, nullptr, DType::kInt32, out);
    job.limits = out.data<uint32_t>();
  }
  Draw(job, out);
}

void PlanDropout(const Call& call, Plan& plan) {
  CheckSeed(call, 1);
  if (const double rate = call.attrs.Number(kRate); !(rate >= 0 && rate <= 1)) {
    Fail(Code::kArgument, "rate must be from 0 to 1");
  }
  plan.shape() = call[0].shape;
}

void RunDropout(const Call& call, const Plan& plan, Tensor* outputs) {
  const double rate = call.attrs.Number(kRate);
  if (rate == 1) return Fill(outputs[0].Writable(), 0);
  Tensor result = Cast(call[0], rate == 0 ? plan.dtype() : ComputeType(plan.dtype()));
  if (rate > 0) {
    const Tensor x = std::exchange(result, Tensor::Allocate(result.dtype, result.shape));
    Draw({.stream = Stream::kDropout,
          .seed = SeedOf(call, 1),
          .limit = static_cast<uint32_t>(rate * 0x1p32),
          .source = x.data(),
          .is_double = x.dtype == DType::kFloat64,
          .factor = 1 / (1 - rate)},
         result);
  }
  outputs[0] = Cast(result, plan.dtype());
}

template <Stream kStream>
constexpr OpDef Generator(const char* name) {
  return {.name = name,
          .inputs = kOnlySeed,
          .outputs = kResult<Float32Type>,
          .required = SetOf(kShape),
          .optional = SetOf(kSeed),
          .traits = Traits(Trait::kShapeFromAttr),
          .plan = PlanRandom,
          .run = RunRandom<kStream>};
}

constexpr OpDef kOps[] = {
    Generator<Stream::kUniform>("random"),
    Generator<Stream::kNormal>("randomNormal"),
    {.name = "randomInt",
     .inputs = {kSeedInput, {"high", Role::kIndices, Arity::kOptional}},
     .outputs = kResult<Int32Type>,
     .required = SetOf(kShape),
     .optional = SetOf(kSeed, kHigh),
     .traits = Traits(Trait::kShapeFromAttr),
     .plan = PlanRandomInt,
     .run = RunRandomInt},
    {.name = "dropout",
     .inputs = {{"x"}, kSeedInput},
     .outputs = kResult<FractionalType>,
     .required = SetOf(kRate),
     .optional = SetOf(kSeed),
     .plan = PlanDropout,
     .run = RunDropout},
};

}  // namespace

OpTable RandomOps() { return kOps; }

}  // namespace strew
