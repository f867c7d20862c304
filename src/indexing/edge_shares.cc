#include "indexing/edge_shares.h"

#include <limits>

#include "dense/elementwise.h"
#include "dense/fill.h"
#include "dense/map.h"

namespace strew {
namespace {

using enum Binary;
using Limits = std::numeric_limits<double>;

Tensor Number(double value) {
  return Filled(DType::kFloat64, {}, ElementOf(value, DType::kFloat64));
}

Tensor Mapped(Unary op, const Tensor& x) {
  Tensor out = Tensor::Allocate(x.dtype, x.shape);
  Transform(op, x, out);
  return out;
}

Tensor Magnitude(const Tensor& x) { return Combined(kMax, x, Mapped(Unary::kNeg, x)); }

// Splits messages into zeros, infinities and ordinary numbers. A NaN counts as both a zero and an
// infinity, which gives the right product, since 0 times ∞ is NaN.
struct Factors {
  explicit Factors(const Tensor& messages) {
    const Tensor size = Magnitude(messages);
    const Tensor no = Filled(DType::kBool, {}, 0);
    is_zero = Combined(kEqual, Combined(kLess, Mapped(Unary::kNeg, size), Number(0)), no);
    is_infinite = Combined(kEqual, Combined(kLess, size, Number(Limits::infinity())), no);
    const Tensor sign = Selected(Combined(kLess, messages, Number(0)), Number(-1), Number(1));
    ordinary = Selected(Combined(kMax, is_zero, is_infinite), sign, messages);
    log = Mapped(Unary::kLog, Magnitude(ordinary));
  }

  Tensor is_zero;
  Tensor is_infinite;
  Tensor ordinary;  // The messages, with 1 or -1 in the place of each zero and infinity.
  Tensor log;       // The logarithm of the magnitude of `ordinary`.
};

}  // namespace

EdgeShares::EdgeShares(EdgeBlock& block, const Messages& messages, const Rows& slots,
                       const Shape& shape, Reduce reduce, DType dtype)
    : block_(block), slots_(slots), is_product_(reduce == Reduce::kProd) {
  if (is_product_) dtype = DType::kFloat64;
  result_ = Filled(dtype, shape, IdentityOf(reduce, dtype));
  count_ = Filled(DType::kUint32, shape, 0);
  if (!is_product_) {
    while (block.Next()) block.Put(messages(), slots, reduce, result_);
    while (block.Next()) block.Put(IsTied(messages()), slots, Reduce::kSum, count_);
    return;
  }
  logs_ = Filled(dtype, shape, 0);
  infinities_ = Filled(DType::kUint32, shape, 0);
  while (block.Next()) {
    const Factors factors(Cast(messages(), dtype));
    block.Put(factors.ordinary, slots, reduce, result_);
    block.Put(factors.log, slots, Reduce::kSum, logs_);
    block.Put(factors.is_zero, slots, Reduce::kSum, count_);
    block.Put(factors.is_infinite, slots, Reduce::kSum, infinities_);
  }
}

Tensor EdgeShares::Of(const Tensor& messages) const {
  return is_product_ ? OfProduct(messages) : OfExtreme(messages);
}

Tensor EdgeShares::IsTied(const Tensor& messages) const {
  return Combined(kEqual, messages, Pick(result_));
}

Tensor EdgeShares::OfExtreme(const Tensor& messages) const {
  const DType dtype = result_.dtype;
  return Combined(kDiv, Cast(IsTied(messages), dtype), block_.Pick(count_, slots_, dtype));
}

Tensor EdgeShares::OfProduct(const Tensor& messages) const {
  constexpr DType kWide = DType::kFloat64;
  const Factors factors(Cast(messages, kWide));
  const Tensor product = Pick(result_);
  const Tensor quotient = Combined(kDiv, product, factors.ordinary);
  // Where the product overflowed or underflowed, only its sign is still right. The magnitude then
  // comes from the sum of logarithms.
  const Tensor size = Magnitude(product);
  const Tensor is_in_range =
      Combined(kMin, Combined(kLess, Mapped(Unary::kNeg, size), Number(-Limits::min())),
               Combined(kLess, size, Number(Limits::infinity())));
  // Adding its reciprocal to the quotient turns -0 into -∞, so that a comparison sees the sign.
  Tensor inverse = Tensor::Allocate(kWide, size.shape);
  Combine(kDiv, Number(1), quotient, inverse);
  const Tensor sign = Selected(Combined(kLess, Combined(kAdd, quotient, inverse), Number(0)),
                               Number(-1), Number(1));
  const Tensor by_logs =
      Combined(kMul, Mapped(Unary::kExp, Combined(kSub, Pick(logs_), factors.log)), sign);

  const Tensor has_zero = Combined(kLess, factors.is_zero, Pick(count_));
  const Tensor has_infinity = Combined(kLess, factors.is_infinite, Pick(infinities_));
  const Tensor infinity = Combined(kMul, sign, Number(Limits::infinity()));
  return Selected(has_zero, Selected(has_infinity, Number(Limits::quiet_NaN()), Number(0)),
                  Selected(has_infinity, infinity, Selected(is_in_range, quotient, by_logs)));
}

}  // namespace strew
