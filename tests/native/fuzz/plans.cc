// Plans of heavily damaged calls, with shapes up to the limits and no storage.
#include "support/checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace strew::test;
  Choices choose({data, size});
  const auto ops = strew::AllOps();
  const strew::OpDef& op = *ops[choose.Below(ops.size())];
  Case drawn = DrawCase(op, choose, 1000);
  for (int left = choose.Below(12); left > 0; --left) Damage(drawn, choose);
  CheckPlan(drawn, choose);
  return 0;
}
