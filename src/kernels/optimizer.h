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
// Adagrad has no mean, and moves by g itself. Weight decay takes one of two forms: Adam also
// subtracts parameter * shrinkage, and Adagrad first adds parameter * penalty to g.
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
  double shrinkage = 0;
  double penalty = 0;
  // A smaller mean becomes 0. With no gradient it would sink into subnormals, which can be very
  // slow.
  double least_mean = 0;
};

// Neither function writes to an element outside its own range, so threads may run them side by
// side.

// For a dense gradient, which has the parameter's shape.
void UpdateElements(const Update& update, size_t begin, size_t end);

// For a gradient that has a row for each pick. The rows of each group are summed, and then update
// that group's row of the parameter.
void UpdateRows(const Update& update, const Groups& groups, size_t begin, size_t end, size_t width);

}  // namespace strew
