#include "kernels/keys.h"

#include <limits>

#include "kernels/cast.h"
#include "kernels/simd.h"

namespace strew {
namespace {

template <class Float>
void KeysOf(const void* source, DType dtype, size_t count, bool descending, void* out) {
  using Bits = hwy::MakeSigned<Float>;
  const Full<Bits> d;
  const Full<Float> df;
  constexpr Bits kSign = std::numeric_limits<Bits>::min();
  const bool is_float = IsFloat(dtype);
  const Bits bias = is_float || IsSignedInteger(dtype) ? kSign : 0;
  const auto flip = hn::Set(d, descending ? ~bias : bias);
  const auto nan = hn::BitCast(d, hn::Set(df, std::numeric_limits<Float>::quiet_NaN()));
  const auto* from = static_cast<const Bits*>(source);
  auto* keys = static_cast<Bits*>(out);
  for (size_t i = 0; i < count; i += kLanes<Bits>) {
    auto bits = hn::LoadU(d, from + i);
    if (is_float) {
      // A negative float's magnitude is negated, not inverted as is usual. That gives -0 and 0 one
      // key. It also keeps the low bits of a widened float16 at 0, so the radix sort can skip them.
      const auto sign = hn::BroadcastSignBit(bits);
      const auto magnitude = hn::BitCast(d, hn::Abs(hn::BitCast(df, bits)));
      bits = hn::IfThenElse(hn::RebindMask(d, hn::IsNaN(hn::BitCast(df, bits))), nan,
                            hn::Sub(hn::Xor(magnitude, sign), sign));
    }
    StoreUpTo(hn::Xor(bits, flip), d, keys + i, count - i);
  }
}

}  // namespace

void MakeKeys(const void* source, DType dtype, size_t count, bool descending, void* keys) {
  if (SizeOf(dtype) == 8) return KeysOf<double>(source, dtype, count, descending, keys);
  const DType wide = WideComputeType(dtype);
  if (wide != dtype) CastElements(source, dtype, keys, wide, count);
  KeysOf<float>(wide != dtype ? keys : source, wide, count, descending, keys);
}

}  // namespace strew
