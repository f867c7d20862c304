// Plans and runs of small calls, valid or slightly damaged.
#include "support/checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace strew::test;
  Choices choose({data, size});
  const auto ops = strew::AllOps();
  const strew::OpDef& op = *ops[choose.Below(ops.size())];
  CheckDrawnCall(op, choose, choose.Below(4));
  return 0;
}
