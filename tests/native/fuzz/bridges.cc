// Graphs built through the bridges, from any slots and attributes.
#include "support/graphs.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace strew::test;
  Choices choose({data, size});
  CheckDrawnGraph(choose, AddAnyConversions);
  return 0;
}
