#include "regions/formula.h"

#include <algorithm>

#include "dense/elementwise.h"

namespace strew {

using enum Action;

TermId Formula::Add(const Term& term) {
  terms.push_back(term);
  return static_cast<TermId>(terms.size() - 1);
}

TermId Formula::Whole(size_t slot) {
  const Tensor& x = *inputs_[slot];
  Term input{kInput, x.dtype, x.size(), 0};
  input.input = static_cast<int32_t>(slot);
  return Add(input);
}

TermId Formula::ByRows(size_t slot) {
  const TermId x = Whole(slot);
  terms[x].rows = terms[x].size;
  return x;
}

TermId Formula::Broadcast(size_t slot, const Shape& shape, DType dtype) {
  if (inputs_[slot]->size() == shape.Count()) return Cast(ByRows(slot), dtype);
  const Walk walk = BroadcastWalk(shape, inputs_.subspan(slot, 1));
  const bool follows_rows = walk.strides[0][0] != 0;
  TermId x = Cast(follows_rows ? ByRows(slot) : Whole(slot), dtype);
  size_t inner = 1;
  for (int axis = walk.rank - 1; axis > 0; inner *= walk.dims[axis--]) {
    if (walk.strides[0][axis] == 0) x = Repeat(x, {terms[x].size / inner, walk.dims[axis], inner});
  }
  return follows_rows ? x : Tile(x, walk.dims[0]);
}

TermId Formula::Tile(TermId whole, size_t times) {
  Term tile{kTile, terms[whole].dtype, terms[whole].size * times, times};
  tile.sources[0] = whole;
  return Add(tile);
}

TermId Formula::Constant(Element value, DType dtype, size_t size) {
  Term constant{kConstant, dtype, 1, 0};
  constant.value = value;
  return Tile(Add(constant), size);
}

TermId Formula::Cast(TermId x, DType dtype) {
  if (terms[x].dtype == dtype) return x;
  const TermId cast = Map(nullptr, dtype, {x});
  terms[cast].action = kCast;
  if (terms[x].rows == 0) terms[cast].rows = 0;
  return cast;
}

TermId Formula::Map(MapKernel kernel, DType result, std::initializer_list<TermId> sources) {
  const size_t size = terms[*sources.begin()].size;
  Term map{kMap, result, size, size};
  map.kernel = kernel;
  std::ranges::copy(sources, map.sources);
  return Add(map);
}

TermId Formula::Combine(Binary op, TermId a, TermId b, DType dtype) {
  const DType operands = OperandType(op, terms[a].dtype, terms[b].dtype, dtype);
  const DType result = Compares(op) ? DType::kBool : operands;
  return Cast(Map(BinaryKernel(op, operands), result, {Cast(a, operands), Cast(b, operands)}),
              dtype);
}

TermId Formula::Transform(Unary op, TermId x, DType dtype) {
  const DType operand = ComputeType(dtype);
  return Cast(Map(UnaryKernel(op, operand), operand, {Cast(x, operand)}), dtype);
}

TermId Formula::Repeat(TermId x, const AxisSplit& split) {
  Term repeat{kRepeat, terms[x].dtype, terms[x].size * split.length,
              terms[x].rows > 0 ? split.outer : 0};
  repeat.sources[0] = x;
  repeat.split = split;
  return Add(repeat);
}

TermId Formula::ReduceRows(TermId x, const AxisSplit& split, Reduce reduce) {
  Term reduction{kReduce, WideComputeType(terms[x].dtype), split.outer * split.inner, split.outer};
  reduction.sources[0] = Cast(x, reduction.dtype);
  reduction.split = split;
  reduction.reduce = reduce;
  return Add(reduction);
}

TermId Formula::Resolve(size_t slot, const Addressing& addressing, Bounds bounds) {
  // Several planes share their picks, which are then no rows of the region.
  const bool is_whole = addressing.planes > 1;
  Term resolve{kResolve, DType::kUint32, addressing.picks, is_whole ? 0 : addressing.picks};
  resolve.sources[0] = is_whole ? Whole(slot) : ByRows(slot);
  resolve.bounds = bounds;
  resolve.addressing = {Shared<const Addressing>::Make(addressing)};
  return Add(resolve);
}

}  // namespace strew
