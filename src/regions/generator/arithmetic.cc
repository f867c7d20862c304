#include "regions/generator/arithmetic.h"

#include "dense/elementwise.h"
#include "kernels/divide.h"

namespace strew::generator {

using enum DType;
using enum Op;

namespace {

bool DividesWords(Binary op, DType dtype) {
  using enum Binary;
  return (dtype == kInt32 || dtype == kUint32) &&
         (op == kDiv || op == kTruncDiv || op == kFloorDiv || op == kMod);
}

}  // namespace

bool HasUnary(Unary op) {
  using enum Unary;
  return op == kNeg || op == kSqrt || op == kAbs || op == kFloor || op == kRound || op == kRelu;
}

bool HasBinary(Binary op, DType dtype) {
  using enum Binary;
  if (Compares(op) || op == kAdd || op == kMul || op == kMin || op == kMax) return true;
  if (op == kSub) return dtype != kBool;
  if (DividesWords(op, dtype)) return true;
  return IsFloat(dtype) &&
         (op == kDiv || op == kTruncDiv || op == kLeakyRelu || op == kGradMul || op == kGradDiv);
}

// WebAssembly has no vector instruction between floats and 64-bit integers.
bool HasCast(DType from, DType to) {
  const auto is_long = [](DType dtype) { return IsInteger(dtype) && IsWide(dtype); };
  return !(IsFloat(from) && is_long(to)) && !(is_long(from) && IsFloat(to));
}

Quad Arithmetic::Number(Element bits, DType dtype) {
  const auto splat = [&](uint64_t word) {
    return loop_.Apply(kSplat, loop_.Argument(static_cast<uint32_t>(word)));
  };
  if (dtype == kBool) return Cast({splat(bits)}, kInt32, kBool);
  if (!IsWide(dtype)) return {Wrap(splat(bits), dtype)};
  const NodeId pair = loop_.Shuffle(splat(bits), splat(bits >> 32), {0, 4, 1, 5});
  return {pair, pair};
}

Quad Arithmetic::Zero(DType dtype) {
  return {loop_.Splat(0), IsWide(dtype) ? loop_.Splat(0) : kNoNode};
}

Quad Arithmetic::Transform(Unary op, DType dtype, Quad x) {
  if (op == Unary::kRelu) return Combine(Binary::kMax, dtype, Zero(dtype), x);
  const bool is_wide = IsWide(dtype);
  const Op instruction = op == Unary::kNeg     ? (is_wide ? kF64x2Neg : kF32x4Neg)
                         : op == Unary::kSqrt  ? (is_wide ? kF64x2Sqrt : kF32x4Sqrt)
                         : op == Unary::kAbs   ? (is_wide ? kF64x2Abs : kF32x4Abs)
                         : op == Unary::kFloor ? (is_wide ? kF64x2Floor : kF32x4Floor)
                                               : (is_wide ? kF64x2Nearest : kF32x4Nearest);
  return {loop_.Apply(instruction, x.low), is_wide ? loop_.Apply(instruction, x.high) : kNoNode};
}

NodeId Arithmetic::CombineFloats(Binary op, bool is_wide, NodeId a, NodeId b) {
  const auto apply = [&](Op narrow, Op wide, NodeId x, NodeId y = kNoNode) {
    return loop_.Apply(is_wide ? wide : narrow, x, y);
  };
  const auto combine = [&](Binary other, NodeId x, NodeId y) {
    return CombineFloats(other, is_wide, x, y);
  };
  const auto is_nan = [&](NodeId x) { return apply(kF32x4Ne, kF64x2Ne, x, x); };
  switch (op) {
    case Binary::kAdd:
      return apply(kF32x4Add, kF64x2Add, a, b);
    case Binary::kSub:
      return apply(kF32x4Sub, kF64x2Sub, a, b);
    case Binary::kMul:
      return apply(kF32x4Mul, kF64x2Mul, a, b);
    case Binary::kDiv:
      return apply(kF32x4Div, kF64x2Div, a, b);
    case Binary::kTruncDiv:
      return apply(kF32x4Trunc, kF64x2Trunc, combine(Binary::kDiv, a, b));
    // As in ExtremeOf: the quick instructions overlook a NaN in `b`, and a lane of ones is a NaN.
    case Binary::kMin:
      return loop_.Apply(kOr, apply(kF32x4Pmin, kF64x2Pmin, a, b), is_nan(b));
    case Binary::kMax:
      return loop_.Apply(kOr, apply(kF32x4Pmax, kF64x2Pmax, a, b), is_nan(b));
    case Binary::kGradMul:
    case Binary::kGradDiv:
      return loop_.Apply(kAnd, combine(op == Binary::kGradMul ? Binary::kMul : Binary::kDiv, a, b),
                         combine(Binary::kNotEqual, a, loop_.Splat(0)));
    case Binary::kLeakyRelu:
      return loop_.Apply(kBitselect, a, combine(Binary::kMul, a, b),
                         combine(Binary::kLess, loop_.Splat(0), a));
    case Binary::kLess:
      return apply(kF32x4Lt, kF64x2Lt, a, b);
    case Binary::kLessEqual:
      return apply(kF32x4Le, kF64x2Le, a, b);
    case Binary::kEqual:
      return apply(kF32x4Eq, kF64x2Eq, a, b);
    case Binary::kNotEqual:
      return apply(kF32x4Ne, kF64x2Ne, a, b);
    default:  // kSame.
      return loop_.Apply(kOr, combine(Binary::kEqual, a, b),
                         loop_.Apply(kAnd, is_nan(a), is_nan(b)));
  }
}

NodeId Arithmetic::CombineWords(Binary op, bool is_signed, NodeId a, NodeId b) {
  switch (op) {
    case Binary::kAdd:
      return loop_.Apply(kI32x4Add, a, b);
    case Binary::kSub:
      return loop_.Apply(kI32x4Sub, a, b);
    case Binary::kMul:
      return loop_.Apply(kI32x4Mul, a, b);
    case Binary::kMin:
      return loop_.Apply(is_signed ? kI32x4MinS : kI32x4MinU, a, b);
    case Binary::kMax:
      return loop_.Apply(is_signed ? kI32x4MaxS : kI32x4MaxU, a, b);
    case Binary::kLess:
      return loop_.Apply(is_signed ? kI32x4LtS : kI32x4LtU, a, b);
    case Binary::kLessEqual:
      return loop_.Apply(is_signed ? kI32x4LeS : kI32x4LeU, a, b);
    default:
      return loop_.Apply(op == Binary::kNotEqual ? kI32x4Ne : kI32x4Eq, a, b);
  }
}

NodeId Arithmetic::CombineLongs(Binary op, bool is_signed, NodeId a, NodeId b) {
  // There is no unsigned comparison, but flipping the top bits gives the same order signed.
  const auto ordered = [&](NodeId x) {
    if (is_signed) return x;
    const NodeId top_bits = loop_.Shuffle(loop_.Splat(0), loop_.Splat(1U << 31), {0, 4, 1, 5});
    return loop_.Apply(kXor, x, top_bits);
  };
  switch (op) {
    case Binary::kAdd:
      return loop_.Apply(kI64x2Add, a, b);
    case Binary::kSub:
      return loop_.Apply(kI64x2Sub, a, b);
    case Binary::kMul:
      return loop_.Apply(kI64x2Mul, a, b);
    case Binary::kMin:
      return loop_.Apply(kBitselect, b, a, CombineLongs(Binary::kLess, is_signed, b, a));
    case Binary::kMax:
      return loop_.Apply(kBitselect, b, a, CombineLongs(Binary::kLess, is_signed, a, b));
    case Binary::kLess:
      return loop_.Apply(kI64x2LtS, ordered(a), ordered(b));
    case Binary::kLessEqual:
      return loop_.Apply(kI64x2LeS, ordered(a), ordered(b));
    default:
      return loop_.Apply(op == Binary::kNotEqual ? kI64x2Ne : kI64x2Eq, a, b);
  }
}

// As QuotientOfWords does it. If the divisor is the same for all rows, the loop then only
// multiplies.
NodeId Arithmetic::DivideWords(Binary op, DType dtype, NodeId a, NodeId b) {
  if (op == Binary::kMod) {
    const NodeId quotient = DivideWords(Binary::kFloorDiv, dtype, a, b);
    return loop_.Apply(kI32x4Sub, a, loop_.Apply(kI32x4Mul, quotient, b));
  }
  const auto number = [&](double value) {
    return Number(ElementOf(value, kFloat64), kFloat64).low;
  };
  const auto divide = [&](NodeId x, NodeId y) {
    const NodeId reciprocal = loop_.Apply(kF64x2Div, number(1), y);
    const NodeId quotient = loop_.Apply(kF64x2Mul, x, reciprocal);
    NodeId shift = loop_.Apply(kF64x2Mul, loop_.Apply(kF64x2Abs, reciprocal), number(0.5));
    shift = loop_.Apply(kF64x2Sub, shift, number(0.5));
    if (op != Binary::kFloorDiv && dtype == kInt32)
      shift = loop_.Apply(kXor, shift, loop_.Apply(kAnd, quotient, number(-0.0)));
    return loop_.Apply(kF64x2Add, loop_.Apply(kF64x2Add, quotient, shift), number(kRoundsToWhole));
  };
  const Quad x = Cast({a}, dtype, kFloat64);
  const Quad y = Cast({b}, dtype, kFloat64);
  return LowWords({divide(x.low, y.low), divide(x.high, y.high)});
}

NodeId Arithmetic::CombineVectors(Binary op, DType dtype, NodeId a, NodeId b) {
  if (IsFloat(dtype)) return CombineFloats(op, IsWide(dtype), a, b);
  if (IsWide(dtype)) return CombineLongs(op, dtype == kInt64, a, b);
  if (DividesWords(op, dtype)) return DivideWords(op, dtype, a, b);
  if (dtype == kBool && !Compares(op))
    return loop_.Apply(op == Binary::kAdd || op == Binary::kMax ? kOr : kAnd, a, b);
  // A mask that is true is the largest unsigned word, so bools compare as unsigned.
  const NodeId result = CombineWords(op, dtype != kUint32 && dtype != kBool, a, b);
  const bool may_wrap = op == Binary::kAdd || op == Binary::kSub || op == Binary::kMul;
  return may_wrap ? Wrap(result, dtype) : result;
}

Quad Arithmetic::Combine(Binary op, DType dtype, Quad a, Quad b) {
  if (!IsWide(dtype)) return {CombineVectors(op, dtype, a.low, b.low)};
  const Quad result = {CombineVectors(op, dtype, a.low, b.low),
                       CombineVectors(op, dtype, a.high, b.high)};
  return Compares(op) ? Quad{LowWords(result)} : result;
}

Quad Arithmetic::Select(Quad condition, Quad if_true, Quad if_false) {
  const auto select = [&](NodeId mask, NodeId a, NodeId b) {
    if (b == loop_.Splat(0)) return loop_.Apply(kAnd, a, mask);
    return loop_.Apply(kBitselect, a, b, mask);
  };
  const NodeId mask = condition.low;
  if (if_true.high == kNoNode) return {select(mask, if_true.low, if_false.low)};
  return {select(loop_.Shuffle(mask, mask, {0, 0, 1, 1}), if_true.low, if_false.low),
          select(loop_.Shuffle(mask, mask, {2, 2, 3, 3}), if_true.high, if_false.high)};
}

// Keeps the bits that `dtype` has, and extends them to 32 again.
NodeId Arithmetic::Wrap(NodeId x, DType dtype) {
  if (SizeOf(dtype) >= 4) return x;
  const auto spare_bits = static_cast<uint32_t>(32 - 8 * SizeOf(dtype));
  if (!IsSignedInteger(dtype)) return loop_.Apply(kAnd, x, loop_.Splat(~0U >> spare_bits));
  const NodeId shift = loop_.Integer(spare_bits);
  return loop_.Apply(kI32x4ShrS, loop_.Apply(kI32x4Shl, x, shift), shift);
}

Quad Arithmetic::Widen(Op op, NodeId x) {
  return {loop_.Apply(op, x), loop_.Apply(op, UpperHalf(x))};
}

NodeId Arithmetic::Narrow(Op op, Quad x) {
  return loop_.Shuffle(loop_.Apply(op, x.low), loop_.Apply(op, x.high), {0, 1, 4, 5});
}

// A float saturates to an integer dtype, and NaN gives 0.
Quad Arithmetic::CastFloat(Quad x, DType from, DType to) {
  if (to == kFloat64) return Widen(kPromote, x.low);
  if (to == kFloat32) return {Narrow(kDemote, x)};
  const bool is_unsigned = to == kUint32;
  const NodeId words = IsWide(from) ? Narrow(is_unsigned ? kTruncF64U : kTruncF64S, x)
                                    : loop_.Apply(is_unsigned ? kTruncF32U : kTruncF32S, x.low);
  if (SizeOf(to) == 4) return {words};
  const uint32_t count = 1U << 8 * SizeOf(to);
  const uint32_t least = IsSignedInteger(to) ? 0 - count / 2 : 0;
  return {loop_.Apply(kI32x4MinS, loop_.Apply(kI32x4MaxS, words, loop_.Splat(least)),
                      loop_.Splat(least + count - 1))};
}

Quad Arithmetic::Cast(Quad x, DType from, DType to) {
  if (from == to) return x;
  if (to == kBool) return Combine(Binary::kNotEqual, from, x, Zero(from));
  if (IsFloat(from)) return CastFloat(x, from, to);
  if (from == kBool) {
    const Element one = ElementOf(1, to == kFloat32 ? to : kInt32);
    const Quad number = {loop_.Apply(kAnd, x.low, loop_.Splat(static_cast<uint32_t>(one)))};
    return IsWide(to) ? Cast(number, kInt32, to) : number;
  }
  if (IsWide(from)) return IsWide(to) ? x : Quad{Wrap(LowWords(x), to)};
  const bool is_unsigned = from == kUint32;
  if (to == kFloat32) return {loop_.Apply(is_unsigned ? kToF32U : kToF32S, x.low)};
  if (to == kFloat64) return Widen(is_unsigned ? kToF64U : kToF64S, x.low);
  if (IsWide(to)) return Widen(is_unsigned ? kExtend32To64U : kExtend32To64S, x.low);
  return {Wrap(x.low, to)};
}

}  // namespace strew::generator
