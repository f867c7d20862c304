#include "kernels/repeat.h"

#include "kernels/row_copier.h"

namespace strew {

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
