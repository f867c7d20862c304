// The list of ops. A new file in this folder adds its table here.
#include <vector>

#include "ops/op.h"

namespace strew {

using OpTable = std::span<const OpDef>;
OpTable ArithmeticOps();
OpTable EdgeGradientOps();
OpTable EdgeOps();
OpTable FillOps();
OpTable GatherOps();
OpTable LayoutOps();
OpTable MatmulOps();
OpTable ReductionOps();
OpTable ReshapeOps();
OpTable ScatterOps();
OpTable SegmentOps();
OpTable SoftmaxOps();

std::span<const OpDef* const> AllOps() {
  static const std::vector<const OpDef*> all = [] {
    std::vector<const OpDef*> ops;
    for (const OpTable table :
         {ArithmeticOps(), EdgeGradientOps(), EdgeOps(), FillOps(), GatherOps(), LayoutOps(),
          MatmulOps(), ReductionOps(), ReshapeOps(), ScatterOps(), SegmentOps(), SoftmaxOps()}) {
      for (const OpDef& op : table) ops.push_back(&op);
    }
    return ops;
  }();
  return all;
}

const OpDef* FindOp(std::string_view name) {
  for (const OpDef* op : AllOps()) {
    if (name == op->name) return op;
  }
  return nullptr;
}

}  // namespace strew
