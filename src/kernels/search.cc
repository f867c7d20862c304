#include "kernels/search.h"

#include "core/indexing.h"
#include "kernels/simd.h"

namespace strew {
namespace {

template <class Key>
void Advance(const Key* probed, const Key* sought, bool passes_equal, uint32_t step, size_t count,
             uint32_t* positions) {
  const Full<Key> d;
  const hn::Rebind<uint32_t, Full<Key>> du;
  const Key* lesser = passes_equal ? sought : probed;
  const Key* greater = passes_equal ? probed : sought;
  const auto negation = hn::Set(du, passes_equal ? ~0U : 0);
  for (size_t i = 0; i < count; i += kLanes<Key>) {
    const auto is_less =
        hn::VecFromMask(d, hn::Lt(hn::Load(d, lesser + i), hn::Load(d, greater + i)));
    auto moves = negation;
    if constexpr (sizeof(Key) == 8) {
      moves = hn::Xor(moves, hn::TruncateTo(du, is_less));
    } else {
      moves = hn::Xor(moves, is_less);
    }
    hn::Store(hn::Add(hn::Load(du, positions + i), hn::And(moves, hn::Set(du, step))), du,
              positions + i);
  }
}

template <class Key>
void Raise(PeakSearch search) {
  const Full<uint32_t> d;
  if (search.segment_stride == 1) {
    auto* peaks = static_cast<Key*>(search.peaks);
    for (size_t row = search.count; row-- > 0;) {
      const Key key = static_cast<const Key*>(search.keys)[row];
      const uint32_t segment = search.segments[row];
      if (segment == kSkipped || key < peaks[segment]) continue;
      peaks[segment] = key;
      search.winners[segment] = static_cast<uint32_t>(search.first + row);
    }
    return;
  }
  for (size_t row = search.count; row-- > 0;) {
    if (search.segments[row] == kSkipped) continue;
    const Key* keys = static_cast<const Key*>(search.keys) + row * search.width;
    Key* peaks = static_cast<Key*>(search.peaks) + search.segments[row] * search.segment_stride;
    uint32_t* winners = search.winners + search.segments[row] * search.segment_stride;
    const auto number = static_cast<uint32_t>(search.first + row);
    size_t i = 0;
    if constexpr (sizeof(Key) == 4) {
      for (; i + 4 <= search.width; i += 4) {
        const auto key = hn::LoadU(d, keys + i);
        const auto peak = hn::Max(key, hn::LoadU(d, peaks + i));
        hn::StoreU(peak, d, peaks + i);
        hn::StoreU(hn::IfThenElse(hn::Eq(key, peak), hn::Set(d, number), hn::LoadU(d, winners + i)),
                   d, winners + i);
      }
    }
    for (; i < search.width; ++i) {
      if (keys[i] < peaks[i]) continue;
      peaks[i] = keys[i];
      winners[i] = number;
    }
  }
}

}  // namespace

void AdvanceSearches(const void* probed, const void* sought, DType key_type, bool passes_equal,
                     uint32_t step, size_t count, uint32_t* positions) {
  const auto advance = [&]<class Key>(Key /*lane*/) {
    Advance(static_cast<const Key*>(probed), static_cast<const Key*>(sought), passes_equal, step,
            count, positions);
  };
  key_type == DType::kUint64 ? advance(uint64_t{}) : advance(uint32_t{});
}

void RaisePeaks(const PeakSearch& search, DType key_type) {
  (key_type == DType::kUint64 ? Raise<uint64_t> : Raise<uint32_t>)(search);
}

}  // namespace strew
