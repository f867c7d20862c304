#include "ops/registry.h"

#include <cstring>

#include "core/array.h"

namespace strew {

// CMake writes this list: `STREW_OP_FILE(GatherReduceOps)` for gather_reduce.cc, and so on.
#define STREW_OP_FILE(Table) OpTable Table();
#include "op_files.inc"
#undef STREW_OP_FILE

std::span<const OpDef* const> AllOps() {
  static const Array<const OpDef*> all = [] {
    Array<const OpDef*> ops;
#define STREW_OP_FILE(Table) Table,
    static constexpr OpTable (*kTables[])() = {
#include "op_files.inc"
    };
#undef STREW_OP_FILE
    for (const auto table : kTables) {
      for (const OpDef& op : table()) ops.push_back(&op);
    }
    return ops;
  }();
  return all;
}

const OpDef* FindOp(const char* name, OpTable table) {
  for (const OpDef& op : table) {
    if (std::strcmp(name, op.name) == 0) return &op;
  }
  return nullptr;
}

const OpDef* FindOp(const char* name) {
  for (const OpDef* op : AllOps()) {
    if (std::strcmp(name, op->name) == 0) return op;
  }
  return nullptr;
}

}  // namespace strew
