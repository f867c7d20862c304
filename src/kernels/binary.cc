// Element-wise kernels of two and three operands.
#include "kernels/copy.h"
#include "kernels/cotangent.h"
#include "kernels/map_loop.h"
#include "kernels/reducers.h"

namespace strew {
namespace {

struct DifferenceOf {
  static constexpr bool kSigned = false;
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Sub(a, b);
  }
};

template <class Op>
struct Arithmetic {
  template <class D, class V>
  HWY_INLINE V operator()(D /*d*/, V a, V b) const {
    return Op{}(a, b);
  }
};

struct LeakyRelu {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V x, V slope) const {
    return hn::IfThenElse(hn::Gt(x, hn::Zero(d)), x, hn::Mul(x, slope));
  }
};

struct Clip {
  template <class D, class V>
  HWY_INLINE V operator()(D /*d*/, V x, V low, V high) const {
    return MinOf{}(MaxOf{}(x, low), high);
  }
};

struct Select {
  template <class D, class Bools, class V>
  HWY_INLINE V operator()(D d, Bools condition, V a, V b) const {
    if constexpr (sizeof(hn::TFromD<D>) == 1) {
      return hn::IfThenElse(hn::Eq(condition, hn::Zero(d)), b, a);
    } else {
      return hn::IfThenElse(hn::Eq(hn::PromoteTo(d, condition), hn::Zero(d)), b, a);
    }
  }
};

// A loop tuned for float32 add and mul, the most common ops. It keeps a scalar operand in a
// register, and does all of a step's loads before its stores.
template <class Op>
void CommutingFloats(void* results, const MapSource* sources, size_t count) {
  // One cache line per step. Two lines per step measured a fifth slower on a Xeon.
  constexpr size_t kVectors = 4;
  constexpr size_t kStep = kVectors * kLanes<float>;
  const Full<float> d;
  const bool swaps = sources[0].step == 0;
  MapSource rest[] = {sources[swaps ? 1 : 0], sources[swaps ? 0 : 1]};
  auto* out = static_cast<float*>(results);
  const auto* a = reinterpret_cast<const float*>(rest[0].data);
  const auto* b = reinterpret_cast<const float*>(rest[1].data);
  const auto run = [&](const auto& other, size_t b_step) __attribute__((always_inline)) {
    for (const float* const end = a + count / kStep * kStep; a != end;
         a += kStep, b += b_step, out += kStep) {
      hn::Vec<Full<float>> values[kVectors];
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kVectors; ++i) values[i] = Op{}(hn::LoadU(d, a + 4 * i), other(i));
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kVectors; ++i) hn::StoreU(values[i], d, out + 4 * i);
    }
    count %= kStep;
  };
  if (rest[1].step != 0) {
    run([&](size_t i) { return hn::LoadU(d, b + 4 * i); }, kStep);
  } else if (rest[0].step != 0) {
    run([repeated = hn::LoadU(d, b)](size_t /*i*/) { return repeated; }, 0);
  }
  rest[0].data = reinterpret_cast<const uint8_t*>(a);
  rest[1].data = reinterpret_cast<const uint8_t*>(b);
  if (count > 0) MapLoop<1, Arithmetic<Op>, float, float, float>(out, rest, count);
}

template <class Op>
MapKernel ArithmeticKernel(DType dtype) {
  return WithLane<Op::kSigned>(dtype, []<class T>(T /*lane*/) -> MapKernel {
    constexpr bool kCommutes = std::is_same_v<Op, SumOf> || std::is_same_v<Op, ProductOf>;
    if constexpr (kCommutes && std::is_same_v<T, float>) {
      return CommutingFloats<Op>;
    } else {
      return MapLoop<kUnrollFor<T>, Arithmetic<Op>, T, T, T>;
    }
  });
}

}  // namespace

MapKernel BinaryKernel(Binary op, DType dtype) {
  if (op == Binary::kAdd && dtype == DType::kBool) op = Binary::kMax;
  switch (op) {
    case Binary::kAdd:
      return ArithmeticKernel<SumOf>(dtype);
    case Binary::kSub:
      return ArithmeticKernel<DifferenceOf>(dtype);
    case Binary::kMul:
      return ArithmeticKernel<ProductOf>(dtype);
    case Binary::kMin:
      return ArithmeticKernel<MinOf>(dtype);
    case Binary::kMax:
      return ArithmeticKernel<MaxOf>(dtype);
    case Binary::kGradMul:
      return GradProductKernel(dtype);
    case Binary::kGradDiv:
      return GradQuotientKernel(dtype);
    case Binary::kPow:
      return PowerKernel(dtype);
    case Binary::kAtan2:
      return AngleKernel(dtype);
    case Binary::kLeakyRelu:
      return dtype == DType::kFloat32 ? MapLoop<1, LeakyRelu, float, float, float>
                                      : MapLoop<1, LeakyRelu, double, double, double>;
    case Binary::kDiv:
    case Binary::kTruncDiv:
    case Binary::kFloorDiv:
    case Binary::kMod:
      return DivisionKernel(op, dtype);
    default:
      return ComparisonKernel(op, dtype, dtype);
  }
}

MapKernel ClipKernel(DType dtype) {
  return WithWideLane<true>(dtype, []<class T>(T /*lane*/) -> MapKernel {
    return MapLoop<kUnrollFor<T>, Clip, T, T, T, T>;
  });
}

MapKernel SelectKernel(size_t size) {
  return WithBits(size, []<class T>(T /*lane*/) -> MapKernel {
    return MapLoop<kUnrollFor<T>, Select, T, uint8_t, T, T>;
  });
}

void CopySource(void* out, MapSource source, size_t size, size_t count) {
  if (source.step == 0) return FillElements(out, ReadUnaligned<uint64_t>(source.data), size, count);
  CopyBytes(out, source.data, size * count);
}

}  // namespace strew
