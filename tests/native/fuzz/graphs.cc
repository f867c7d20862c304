// Graphs of the library's own ops, compared with eager calls.
#include "support/graphs.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace strew::test;
  Choices choose({data, size});
  CheckDrawnGraph(choose, AddAnyOps);
  return 0;
}
