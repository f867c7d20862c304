#include "dense/fill.h"

#include <bit>
#include <limits>

#include "core/threads.h"
#include "kernels/cast.h"
#include "kernels/copy.h"

namespace strew {

Element ConvertElement(Element value, DType from, DType to) {
  // The array is this long because a kernel may read kReadSlack bytes.
  const Element source[kReadSlack / sizeof(Element)] = {value};
  Element element = 0;
  CastElements(source, from, &element, to, 1);
  return element;
}

Element ElementOf(double value, DType dtype) {
  return ConvertElement(std::bit_cast<Element>(value), DType::kFloat64, dtype);
}

Element IdentityOf(Reduce reduce, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (reduce) {
    case Reduce::kProd:
      return ElementOf(1, dtype);
    case Reduce::kMin:
      return ElementOf(kInfinity, dtype);
    case Reduce::kMax:
      return dtype == DType::kBool ? 0 : ElementOf(-kInfinity, dtype);
    default:
      return 0;
  }
}

void Fill(const Tensor& tensor, Element value) {
  const size_t size = SizeOf(tensor.dtype);
  const bool splits = tensor.bytes() >= tuning::kLeastBytesToSplitFill;
  ParallelFor(tensor.size(), splits ? size : 0, [&](size_t begin, size_t end) {
    FillElements(tensor.data() + begin * size, value, size, end - begin);
  });
}

Tensor Filled(DType dtype, const Shape& shape, Element value) {
  Tensor tensor = Tensor::Allocate(dtype, shape);
  Fill(tensor, value);
  return tensor;
}

}  // namespace strew
