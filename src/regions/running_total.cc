#include "regions/running_total.h"

#include "dense/elementwise.h"
#include "dense/exact_totals.h"
#include "dense/map.h"
#include "indexing/accumulators.h"
#include "kernels/cast.h"

namespace strew {

// The sums of an exact total are Int128, each of which takes the room of two int64.
RunningTotal::RunningTotal(const Instruction& total, DType terms)
    : total_(total), partial_type_(total.is_exact ? DType::kInt64 : terms) {
  const int64_t width = static_cast<int64_t>(total.split.inner) * (total.is_exact ? 2 : 1);
  const DType wide = IsSum(total.reduce) && IsFloat(terms) ? DType::kFloat64 : partial_type_;
  totals_ = Filled(wide, {2, width}, IdentityOf(total.reduce, wide));
}

Tensor RunningTotal::AllocatePartials(size_t blocks) const {
  return Tensor::Allocate(partial_type_, {static_cast<int64_t>(blocks), totals_.shape[1]});
}

void RunningTotal::Add(const Tensor& partials, size_t blocks) const {
  const size_t size = total_.size;
  if (total_.is_exact) {
    for (size_t at = 0; at < blocks * size; ++at)
      totals_.data<Int128>()[at % size] += partials.data<Int128>()[at];
    return;
  }
  const MapKernel kernel = BinaryKernel(BinaryOf(total_.reduce), totals_.dtype);
  uint8_t* const widened = totals_.data() + totals_.bytes() / 2;
  const MapSource sources[] = {{totals_.data(), 1}, {widened, 1}};
  const size_t row_bytes = static_cast<size_t>(partials.shape[1]) * SizeOf(partial_type_);
  for (size_t block = 0; block < blocks; ++block) {
    CastElements(partials.data() + block * row_bytes, partial_type_, widened, totals_.dtype, size);
    kernel(totals_.data(), sources, size);
  }
}

void RunningTotal::Finish(const Tensor& output) const {
  if (total_.is_exact) return NarrowExactly(totals_.data<Int128>(), output);
  const Tensor totals = totals_.As(output.shape);
  if (total_.reduce == Reduce::kMean) {
    const Element count = ElementOf(static_cast<double>(total_.rows), totals.dtype);
    Combine(Binary::kDiv, totals, Filled(totals.dtype, {}, count), totals);
  }
  CastInto(totals, output);
}

}  // namespace strew
