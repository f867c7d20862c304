// Rewrites gather(convert(table), indices) as convert(gather(table, indices)), where the conversion
// is a cast or a dequantisation. Only the picked rows are then converted, and a table that is
// stored in a narrow dtype never exists in the wide one.
//
// The tables are found when the program is compiled, so that constant folding can leave them
// narrow. They are rewritten by Simplify, once their sizes are known.
#pragma once

#include "graph/stage_builder.h"

namespace strew {

// Whether `operation` is a gather that would pick whole rows of a matrix.
bool GathersMatrixRows(const Operation& operation);

// Sets `is_gathered_table` on each result of a conversion whose every reader can be rewritten.
void MarkGatheredTables(Program& program);

// Visits one step within StageBuilder::Rewrite.
void GatherBeforeConverting(StageBuilder& builder, Step& step);

}  // namespace strew
