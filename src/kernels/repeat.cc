#include "kernels/repeat.h"

#include "kernels/row_copier.h"

namespace strew {
namespace {

// Repeats `groups` groups of four 32-bit items, with one shuffle for each vector of the result.
template <size_t kTimes>
void RepeatFourWords(uint8_t* out, const uint8_t* source, size_t groups) {
  const Full<uint8_t> d;
  for (; groups > 0; --groups, source += 16, out += 16 * kTimes) {
    const auto items = hn::BitCast(Full<uint32_t>(), hn::LoadU(d, source));
    const auto store = [&]<size_t kFirst>() __attribute__((always_inline)) {
      if constexpr (kFirst < 4 * kTimes) {
        const auto copies = hn::Per4LaneBlockShuffle<(kFirst + 3) / kTimes, (kFirst + 2) / kTimes,
                                                     (kFirst + 1) / kTimes, kFirst / kTimes>(items);
        hn::StoreU(hn::BitCast(d, copies), d, out + 4 * kFirst);
      }
    };
    store.template operator()<0>();
    store.template operator()<4>();
    store.template operator()<8>();
    store.template operator()<12>();
  }
}

}  // namespace

void RepeatItems(uint8_t* out, const uint8_t* source, size_t count, size_t times,
                 size_t item_bytes) {
  const uint8_t* const end = source + count * item_bytes;
  if (item_bytes > 16) {
    return WithCopier(item_bytes, [&](auto copy) {
      for (; source != end; source += item_bytes) {
        for (size_t left = times; left > 0; --left, out += item_bytes)
          copy(out, source, item_bytes);
      }
    });
  }
  const size_t run = times * item_bytes;
  if (item_bytes == 4) {
    const Full<uint32_t> words;
    if (times >= 2 && times <= 4) {
      const auto repeat = times == 2   ? RepeatFourWords<2>
                          : times == 3 ? RepeatFourWords<3>
                                       : RepeatFourWords<4>;
      repeat(out, source, count / 4);
      source += count / 4 * 16;
      out += count / 4 * 4 * run;
    }
    for (; source != end; source += 4, out += run) {
      const auto copies = hn::Set(words, ReadUnaligned<uint32_t>(source));
      size_t at = 0;
      do {
#pragma clang loop unroll(full)
        for (size_t i = 0; i < 32; i += 16)
          hn::StoreU(hn::BitCast(Full<uint8_t>(), copies), Full<uint8_t>(), out + at + i);
      } while ((at += 32) < run);
    }
    return;
  }
  // A shuffle fills a vector with copies of the item. If the last copy is incomplete, the next
  // store overwrites it.
  const Full<uint8_t> d;
  alignas(16) uint8_t places[16];
  for (size_t at = 0, place = 0; at < 16; ++at) {
    places[at] = static_cast<uint8_t>(place);
    place = place + 1 < item_bytes ? place + 1 : 0;
  }
  const auto spread = hn::Load(d, places);
  const size_t step = 16 / item_bytes * item_bytes;
  for (; source != end; source += item_bytes, out += run) {
    const auto copies = hn::TableLookupBytes(hn::LoadU(d, source), spread);
    for (size_t at = 0; at < run; at += step) hn::StoreU(copies, d, out + at);
  }
}

}  // namespace strew
