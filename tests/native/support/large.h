// Calls sized for the paths that evenly drawn ones seldom reach. They have no storage yet.
#pragma once

#include <span>

#include "support/case.h"

namespace strew::test {

struct LargeKind {
  const char* name;
  int rounds;
  Case (*draw)(Choices& choose, int round);
};

std::span<const LargeKind> LargeKinds();

// Draws and fills one. Some indices stray, where the bounds allow that.
Case DrawLarge(const LargeKind& kind, int round);

}  // namespace strew::test
