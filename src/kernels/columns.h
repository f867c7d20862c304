// Kernels that split and join rows of a few bytes. For such rows, a general strided copy spends
// most of its time on the loop itself.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strew {

// Copies the first `bytes` of each of `count` rows, which lie `stride` bytes apart, to a dense
// `out`.
void CopyColumns(uint8_t* out, const uint8_t* source, size_t stride, size_t bytes, size_t count);

// Writes each row of `left`, followed by the same row of `right`.
void CopySideBySide(uint8_t* out, const uint8_t* left, size_t left_bytes, const uint8_t* right,
                    size_t right_bytes, size_t count);

}  // namespace strew
