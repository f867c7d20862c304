// Tables of 4-bit codes, and tables with a scale for each block of codes. They stay as the file
// stores them, and a lookup decodes only what it picks.
//
// A graph has no 4-bit dtype. A 4-bit tensor is the op `unpack` of its stored bytes, so any op can
// read it as int8 or uint8. The ops here read those bytes instead, and if nothing else reads the
// `unpack`, it is dropped. A lookup likewise replaces the op that would decode the whole table.
#pragma once

#include "bridges/conversion.h"

namespace strew {

// Adds a 4-bit constant. `bytes` has two codes in each element, which are signed if it is int8.
void AddPackedConstant(Graph& graph, const String& name, const Tensor& bytes, const Shape& shape);

// The 4-bit codes in `bytes`, whose last axis they make twice as long.
ValueId Unpacked(Conversion& c, ValueId bytes);
bool IsUnpacked(const Conversion& c, ValueId codes);
// Whether `codes` may be 4-bit ones that other ops have passed on, and that now look like bytes.
bool MayHoldUnpacked(const Conversion& c, ValueId codes);

// Each `size` neighbours along `axis` share a scale; the last block may be shorter. With a `size`
// of 0 the scales broadcast instead, and may vary along one axis.
struct Blocks {
  int64_t size = 0;
  int64_t axis = 0;
};

// Starts the op that gives `(codes - zero) * scale` in float32. `zero` has one element or the shape
// of `scale`, or is kNone.
Conversion& StartDecodeBlocks(Conversion& c, ValueId codes, ValueId scale, ValueId zero,
                              Blocks blocks);

// Starts `gather(table, indices)`. If the table comes from StartDecodeBlocks, perhaps through
// casts, only the picked slices are decoded.
Conversion& StartLookup(Conversion& c, ValueId table, ValueId indices, int64_t axis, Bounds bounds);

}  // namespace strew
