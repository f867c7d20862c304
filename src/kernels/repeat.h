#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

// Writes each of `count` items `times` times in a row. It may write up to 32 bytes past the end.
void RepeatItems(uint8_t* out, const uint8_t* source, size_t count, size_t times,
                 size_t item_bytes);

}  // namespace strew
