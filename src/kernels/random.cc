#include "kernels/random.h"

#include <numbers>

#include "kernels/map_loop.h"
#include "kernels/series.h"

namespace strew {
namespace {

constexpr Full<uint32_t> du;
constexpr Full<int32_t> di;
constexpr Full<float> df;
using Words = hn::Vec<Full<uint32_t>>;
using Floats = hn::Vec<Full<float>>;

// Each round depends on the one before, so several independent vectors are interleaved to keep the
// pipeline busy.
constexpr size_t kInterleaved = 2;
constexpr size_t kWordsPerStep = 2 * kInterleaved * kLanes<uint32_t>;
static_assert(kRandomBlock % kWordsPerStep == 0);

template <int... kRotations>
HWY_INLINE void Rounds(Words* a, Words* b) {
#pragma clang loop unroll(full)
  for (size_t i = 0; i < kInterleaved; ++i) {
    ((a[i] = hn::Add(a[i], b[i]), b[i] = hn::Xor(a[i], hn::RotateLeft<kRotations>(b[i]))), ...);
  }
}

// Threefry-2x32 (Salmon et al., 2011). It writes the words for `counter` and those after it:
// `count` words, rounded up to a multiple of kWordsPerStep.
void Threefry(const RandomJob& job, uint32_t counter, uint32_t* words, size_t count) {
  const auto low = static_cast<uint32_t>(job.seed);
  const auto high = static_cast<uint32_t>(job.seed >> 32);
  const uint32_t third = low ^ high ^ 0x1BD11BDA;
  const uint32_t keys[] = {high, third, low, high, third, low};
  for (size_t done = 0; done < count; done += kWordsPerStep) {
    Words a[kInterleaved];
    Words b[kInterleaved];
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kInterleaved; ++i, counter += kLanes<uint32_t>) {
      a[i] = Ramp(du, counter + low);
      b[i] = hn::Set(du, static_cast<uint32_t>(job.stream) + high);
    }
    for (uint32_t turn = 1; turn <= 5; ++turn) {
      if (turn % 2 == 1) {
        Rounds<13, 15, 26, 6>(a, b);
      } else {
        Rounds<17, 29, 16, 24>(a, b);
      }
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kInterleaved; ++i) {
        a[i] = hn::Add(a[i], hn::Set(du, keys[turn - 1]));
        b[i] = hn::Add(b[i], hn::Set(du, keys[turn] + turn));
      }
    }
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kInterleaved; ++i) {
      hn::StoreInterleaved2(a[i], b[i], du, words + done + 2 * i * kLanes<uint32_t>);
    }
  }
}

// The top 24 bits of each word, as a fraction in [0, 1).
HWY_INLINE Floats Fraction(Words words) {
  return hn::Mul(hn::ConvertTo(df, hn::BitCast(di, hn::ShiftRight<8>(words))),
                 hn::Set(df, 0x1p-24F));
}

// The Box-Muller transform: sqrt(-2 log u) * sin(angle). The angle need only cover half a turn,
// since the sine takes all its values there.
HWY_INLINE Floats Normal(Words first, Words second) {
  // u is m / 2^k, in (0, 1], with m within a factor of √2 from 1.
  const auto whole = hn::BitCast(di, hn::Or(hn::ShiftRight<1>(first), hn::Set(du, 1)));
  const auto bits = hn::BitCast(di, hn::ConvertTo(df, whole));
  const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, hn::Set(di, 0x3F3504F3)));
  const Floats m = hn::BitCast(df, hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
  const Floats k = hn::ConvertTo(df, hn::Sub(hn::Set(di, 31), exponent));
  const Floats one = hn::Set(df, 1);
  const Floats s = hn::Div(hn::Sub(m, one), hn::Add(m, one));
  const Floats minus_log = hn::Sub(hn::Mul(k, hn::Set(df, std::numbers::ln2_v<float>)),
                                   hn::Add(hn::Add(s, s), LogRemainder<4>(df, s)));

  static constexpr std::array kSineTerms = {1.0F,         -1.0F / 6,     1.0F / 120,
                                            -1.0F / 5040, 1.0F / 362880, -1.0F / 39916800};
  const Floats angle = hn::Mul(hn::ConvertTo(df, hn::BitCast(di, second)),
                               hn::Set(df, std::numbers::pi_v<float> * 0x1p-32F));
  const Floats sine = hn::Mul(angle, Polynomial(df, hn::Mul(angle, angle), kSineTerms));
  return hn::Mul(hn::Sqrt(hn::Add(minus_log, minus_log)), sine);
}

// floor(limit * f), where the two words are the 64-bit fraction f. Its bias is below 2^-32.
HWY_INLINE Words Below(Words limit, Words first, Words second) {
  const Words product = hn::Mul(first, limit);
  const auto carries = hn::Lt(hn::Add(product, hn::MulHigh(second, limit)), product);
  return hn::Sub(hn::MulHigh(first, limit), hn::VecFromMask(du, carries));
}

template <class T>
void Drop(const RandomJob& job, const uint32_t* words, uint8_t* out, size_t first, size_t count) {
  const MapSource sources[] = {{job.source + first * sizeof(T), 1},
                               {reinterpret_cast<const uint8_t*>(words), 1}};
  const auto drop = [limit = job.limit, factor = static_cast<T>(job.factor)](auto d, auto x,
                                                                             auto word) {
    const hn::DFromV<decltype(word)> dw;
    const auto drops = hn::Lt(word, hn::Set(dw, limit));
    const auto kept = hn::Mul(x, hn::Set(d, factor));
    if constexpr (sizeof(T) == sizeof(uint32_t)) {
      return hn::IfThenZeroElse(hn::RebindMask(d, drops), kept);
    } else {
      return hn::IfThenZeroElse(hn::PromoteMaskTo(d, dw, drops), kept);
    }
  };
  MapVectors<1, T, T, uint32_t>(reinterpret_cast<T*>(out) + first, sources, count, drop,
                                std::make_index_sequence<2>());
}

}  // namespace

void DrawBlock(const RandomJob& job, uint8_t* out, size_t first, size_t count) {
  const bool takes_two = job.stream == Stream::kNormal || job.stream == Stream::kInteger;
  alignas(16) uint32_t words[2 * kRandomBlock];
  Threefry(job, static_cast<uint32_t>(takes_two ? first : first / 2), words,
           takes_two ? 2 * count : count);
  if (job.stream == Stream::kDropout) {
    return (job.is_double ? Drop<double> : Drop<float>)(job, words, out, first, count);
  }
  auto* values = reinterpret_cast<uint32_t*>(out) + first;
  for (size_t i = 0; i < count; i += kLanes<uint32_t>) {
    Words value;
    if (takes_two) {
      Words second;
      hn::LoadInterleaved2(du, words + 2 * i, value, second);
      if (job.stream == Stream::kNormal) {
        value = hn::BitCast(du, Normal(value, second));
      } else {
        const Words limit =
            job.limits != nullptr ? hn::LoadU(du, job.limits + first + i) : hn::Set(du, job.limit);
        value = Below(limit, value, second);
      }
    } else {
      value = hn::BitCast(du, Fraction(hn::Load(du, words + i)));
    }
    StoreUpTo(value, du, values + i, count - i);
  }
}

}  // namespace strew
