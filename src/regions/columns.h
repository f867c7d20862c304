// Formulas that rearrange the columns of short rows. In a generated loop they cost almost nothing.
#pragma once

#include <cstddef>
#include <span>

#include "regions/formula.h"

namespace strew {

// A region is narrow if no value in it has more elements than this for each of its rows. It can
// then run as one generated loop.
inline constexpr size_t kWidestNarrowRow = 16;
// With fewer rows than this, starting a region costs more than a narrow one can save.
inline constexpr size_t kLeastNarrowRows = 1024;

// The same range of columns from each row of x, which may be invariant.
InstructionId TakeColumns(Formula& formula, InstructionId x, const ColumnRange& columns);

// The opposite: rows of zeros, with a row of x in the `columns` of each.
InstructionId PadColumns(Formula& formula, InstructionId x, const ColumnRange& columns);

// The columns that a gather or scatter within short rows addresses, with neighbours in one range.
// Empty unless the indices are constants, and all in range.
Array<ColumnRange> KnownColumns(const Tensor& indices, const Addressing& addressing, Bounds bounds);

// Puts the parts side by side. They share a dtype, and each has `rows` rows.
InstructionId JoinColumns(Formula& formula, std::span<const InstructionId> parts, size_t rows);

}  // namespace strew
