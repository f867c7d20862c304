#include "ops/registry.h"

#include <vector>

namespace strew {

// CMake writes this list: `STREW_OP_FILE(GatherReduceOps)` for gather_reduce.cc, and so on.
#define STREW_OP_FILE(Table) OpTable Table();
#include "op_files.inc"
#undef STREW_OP_FILE

std::span<const OpDef* const> AllOps() {
  static const std::vector<const OpDef*> all = [] {
    std::vector<const OpDef*> ops;
#define STREW_OP_FILE(Table) Table(),
    for (const OpTable table : {
#include "op_files.inc"
         }) {
#undef STREW_OP_FILE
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
