// Points are often transposed only to get at their coordinates, and coordinates are stacked and
// transposed to make points. A transpose cannot be part of a region, but columns can.
#pragma once

#include "graph/stage_builder.h"

namespace strew {

// Turns one row of a transposed narrow matrix into a column of that matrix, and the transpose of a
// few stacked rows into those rows side by side. Call it during a Rewrite.
void SkipTransposes(StageBuilder& builder, Step& step);

}  // namespace strew
