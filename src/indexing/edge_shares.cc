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

// Messages with their zeros and infinities set apart. NaN is both, since 0 times ∞ is NaN.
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
  Tensor ordinary;  // Only the signs of the others.
  Tensor log;
};

}  // namespace

BlockValues SharesOfExtreme(EdgeBlock& block, const Messages& messages, const Rows& slots,
                            const Shape& shape, Reduce reduce, DType dtype) {
  // The result is worked out again, since a float16 one is too coarse to find its ties by.
  const Tensor result = Filled(dtype, shape, IdentityOf(reduce, dtype));
  const Tensor ties = Filled(DType::kUint32, shape, 0);
  const auto is_tied = [=, &block, &slots](const Tensor& values) {
    return Combined(kEqual, values, block.Pick(result, slots, dtype));
  };
  while (block.Next()) block.Put(messages(), slots, reduce, result);
  while (block.Next()) block.Put(is_tied(messages()), slots, Reduce::kSum, ties);
  return [=, &block, &slots](const Tensor& values) {
    return Combined(kDiv, Cast(is_tied(values), dtype), block.Pick(ties, slots, dtype));
  };
}

BlockValues SharesOfProduct(EdgeBlock& block, const Messages& messages, const Rows& slots,
                            const Shape& shape) {
  constexpr DType kWide = DType::kFloat64;
  const Tensor products = Filled(kWide, shape, ElementOf(1, kWide));
  const Tensor logs = Filled(kWide, shape, 0);
  const Tensor zeros = Filled(DType::kUint32, shape, 0);
  const Tensor infinities = Filled(DType::kUint32, shape, 0);
  while (block.Next()) {
    const Factors factors(Cast(messages(), kWide));
    block.Put(factors.ordinary, slots, Reduce::kProd, products);
    block.Put(factors.log, slots, Reduce::kSum, logs);
    block.Put(factors.is_zero, slots, Reduce::kSum, zeros);
    block.Put(factors.is_infinite, slots, Reduce::kSum, infinities);
  }
  return [=, &block, &slots](const Tensor& values) {
    const Factors factors(Cast(values, kWide));
    const auto pick = [&](const Tensor& table) { return block.Pick(table, slots, table.dtype); };
    const Tensor product = pick(products);
    const Tensor quotient = Combined(kDiv, product, factors.ordinary);
    // A product that has left the range keeps only its sign, and the logarithms give its size.
    const Tensor size = Magnitude(product);
    const Tensor is_in_range =
        Combined(kMin, Combined(kLess, Mapped(Unary::kNeg, size), Number(-Limits::min())),
                 Combined(kLess, size, Number(Limits::infinity())));
    Tensor inverse = Tensor::Allocate(kWide, size.shape);
    Combine(kDiv, Number(1), quotient, inverse);
    const Tensor sign = Selected(Combined(kLess, Combined(kAdd, quotient, inverse), Number(0)),
                                 Number(-1), Number(1));
    const Tensor by_logs =
        Combined(kMul, Mapped(Unary::kExp, Combined(kSub, pick(logs), factors.log)), sign);

    const Tensor has_zero = Combined(kLess, factors.is_zero, pick(zeros));
    const Tensor has_infinity = Combined(kLess, factors.is_infinite, pick(infinities));
    const Tensor infinity = Combined(kMul, sign, Number(Limits::infinity()));
    return Selected(has_zero, Selected(has_infinity, Number(Limits::quiet_NaN()), Number(0)),
                    Selected(has_infinity, infinity, Selected(is_in_range, quotient, by_logs)));
  };
}

}  // namespace strew
