// The rounding that division uses, in its kernels and in generated code. Angles are reduced by it
// too.
#pragma once

namespace strew {

// A double below 2^51 plus this is rounded to a whole number, whose bits are the sum's lowest.
inline constexpr double kRoundsToWhole = 0x1.8p52;

}  // namespace strew
