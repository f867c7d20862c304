// Linear interpolation, as quantiles need it.
#pragma once

#include <cstddef>

namespace strew {

// Writes the value that lies `fractions` of the way from each of `lows` to each of `highs`, rounded
// as NumPy rounds it. Beside an infinity the result is that infinity, unless the fraction is 0.
// `out` may be any of the inputs.
void Interpolate(const double* lows, const double* highs, const double* fractions, size_t count,
                 double* out);

}  // namespace strew
