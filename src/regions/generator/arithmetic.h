// Element-wise functions and casts, on four elements at a time. Each gives the same bits as the
// interpreter's kernel in src/kernels, except that one NaN may stand for another.
#pragma once

#include "core/dtype.h"
#include "dense/fill.h"
#include "kernels/map.h"
#include "regions/generator/loop.h"

namespace strew::generator {

// Four elements in registers. 64-bit elements take both vectors, and all others only `low`: a
// narrower integer is extended to 32 bits, and a bool is a mask of all ones or all zeros.
struct Quad {
  NodeId low = kNoNode;
  NodeId high = kNoNode;
};

inline bool IsWide(DType dtype) { return SizeOf(dtype) == 8; }

// The functions that are left out are long, or rare. The interpreter runs those.
bool HasUnary(Unary op);
bool HasBinary(Binary op, DType dtype);
bool HasCast(DType from, DType to);

class Arithmetic {
 public:
  explicit Arithmetic(Loop& loop) : loop_(loop) {}

  // Four copies of a number that is passed as an argument.
  Quad Number(Element bits, DType dtype);
  Quad Zero(DType dtype);

  Quad Transform(Unary op, DType dtype, Quad x);
  // `dtype` is that of the operands.
  Quad Combine(Binary op, DType dtype, Quad a, Quad b);
  // Likewise for one vector of 32-bit or 64-bit elements. A comparison gives a mask of their width.
  NodeId CombineVectors(Binary op, DType dtype, NodeId a, NodeId b);
  Quad Select(Quad condition, Quad if_true, Quad if_false);
  Quad Cast(Quad x, DType from, DType to);

  // The upper two 32-bit lanes, moved down.
  NodeId UpperHalf(NodeId vector) { return loop_.Shuffle(vector, vector, {2, 3, 2, 3}); }
  // The lower and the upper words of four 64-bit elements.
  NodeId LowWords(Quad x) { return loop_.Shuffle(x.low, x.high, {0, 2, 4, 6}); }
  NodeId HighWords(Quad x) { return loop_.Shuffle(x.low, x.high, {1, 3, 5, 7}); }

 private:
  NodeId CombineFloats(Binary op, bool is_wide, NodeId a, NodeId b);
  NodeId CombineWords(Binary op, bool is_signed, NodeId a, NodeId b);
  NodeId DivideWords(Binary op, DType dtype, NodeId a, NodeId b);
  NodeId CombineLongs(Binary op, bool is_signed, NodeId a, NodeId b);
  NodeId Wrap(NodeId x, DType dtype);
  Quad Widen(Op op, NodeId x);
  NodeId Narrow(Op op, Quad x);
  Quad CastFloat(Quad x, DType from, DType to);

  Loop& loop_;
};

}  // namespace strew::generator
