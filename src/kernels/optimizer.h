// An optimiser's update of a parameter and its state, in one pass.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "kernels/groups.h"

namespace strew {

// With a gradient g, Adam does this to each element:
//
//   mean       += (g - mean) * mean_share
//   squares     = squares * squares_kept + g * g * squares_share
//   parameter  -= size * mean / (sqrt(squares) + epsilon)
//
// Adagrad has no mean, and moves by g itself.
//
// A float16 parameter has too few digits to register a small step. So `parameter` is then its
// float32 master copy, and each updated value is also rounded into `halves`. Where the master does
// not round to the stored float16, the user has changed the parameter, and the user's value wins.
struct Update {
  DType dtype;  // Float32 or float64. Every array but `halves` has this type.
  uint8_t* parameter;
  uint16_t* halves;  // Null unless the parameter is float16.
  uint8_t* mean;     // Null for Adagrad.
  uint8_t* squares;
  const uint8_t* gradient;
  double size;
  double epsilon;
  double squares_kept = 1;
  double squares_share = 1;
  double mean_share = 0;
  // A smaller mean becomes 0. With no gradient it would sink into subnormals, which can be very
  // slow.
  double least_mean = 0;
};

// Neither touches an element that it does not update, so threads may work side by side.

// The gradient has the parameter's shape.
void UpdateElements(const Update& update, size_t begin, size_t end);

// The gradient has a row for each pick. Those of a group are summed, and update the group's row.
void UpdateRows(const Update& update, const Groups& groups, size_t begin, size_t end, size_t width);

}  // namespace strew
