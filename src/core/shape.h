// Shapes, and the short integer lists that describe them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>

namespace strew {

inline constexpr int kMaxRank = 8;
inline constexpr int64_t kMaxDim = std::numeric_limits<int32_t>::max();
// With this limit every row number fits in 32 bits, and one value is left over for kSkipped.
inline constexpr int64_t kMaxElements = int64_t{std::numeric_limits<uint32_t>::max()} - 1;

// Stands for a size that a graph learns only when it runs. An op's plan carries it through to the
// output shapes, and makes only the checks that do not need it.
inline constexpr int64_t kUnknown = std::numeric_limits<int64_t>::min();

// Up to kMaxRank integers: a shape, a permutation, a list of axes.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<int64_t> values);

  int rank() const { return rank_; }
  int64_t operator[](int axis) const { return values_[axis]; }
  int64_t& operator[](int axis) { return values_[axis]; }
  const int64_t* begin() const { return values_; }
  const int64_t* end() const { return values_ + rank_; }
  bool operator==(const Dims& other) const;

  // These fail if the result would be longer than kMaxRank.
  void Append(int64_t value);
  void Append(const Dims& other, int first, int last);
  void Append(const Dims& other, int first = 0) { Append(other, first, other.rank_); }

  bool IsKnown() const;

  // The product of the sizes in [first, last). For a shape that passed CheckShape it cannot
  // overflow; unknown sizes count as 0.
  size_t Count(int first, int last) const;
  size_t Count(int first = 0) const { return Count(first, rank_); }

 private:
  friend struct DimsLayout;  // Tells JavaScript where these fields lie in memory.

  int32_t rank_ = 0;
  int64_t values_[kMaxRank] = {};
};

using Shape = Dims;

// Fails for a negative size, and for a shape that no tensor could have.
void CheckShape(const Shape& shape);

// Sizes "agree" if they are equal, or might be because one is unknown.
constexpr bool SizesAgree(int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; }
constexpr int64_t KnownOf(int64_t a, int64_t b) { return a == kUnknown ? b : a; }
bool ShapesAgree(const Shape& a, const Shape& b);

// Turns a negative axis into the same axis counted from the start. Fails outside [-rank, rank).
int NormalizeAxis(int64_t axis, const Shape& shape);

// The shape that `a` and `b` broadcast to, by NumPy's rule. Fails if there is none.
Shape Broadcast(const Shape& a, const Shape& b);

// A tensor seen as [outer, length, inner] around one axis.
struct AxisSplit {
  size_t outer = 0;
  size_t length = 0;
  size_t inner = 0;

  bool operator==(const AxisSplit& other) const = default;
};
AxisSplit SplitAt(const Shape& shape, int axis);

}  // namespace strew
