// The last resort of an allocation: memory that the host holds, but can do without.
#pragma once

namespace strew {

// Frees something and returns true, or has nothing left. It may not allocate. The host sets it.
inline bool (*reclaim_memory)() = [] { return false; };

}  // namespace strew
