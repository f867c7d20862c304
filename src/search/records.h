// The rows of a vector index as the records of its file. A record is a row's id, scale, bias and
// codes, end to end. Records lie `stride` bytes apart, which leaves the caller room for a checksum.
#pragma once

#include <cstddef>
#include <cstdint>

#include "search/vector_index.h"

namespace strew {

// Writes the slots of all rows, list after list.
void ListSlots(const ListStore& store, uint32_t* slots);

void WriteRecords(const ListStore& store, const uint32_t* slots, size_t count, uint8_t* records,
                  size_t stride);

// Adds records to a list. Gives `count`, or else stops at the first record whose id is invalid or
// taken, or whose values are not finite, and gives its position.
size_t ReadRecords(VectorIndex& index, uint32_t list, const uint8_t* records, size_t count,
                   size_t stride);

}  // namespace strew
