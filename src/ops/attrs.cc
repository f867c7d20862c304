#include "ops/attrs.h"

namespace strew {
namespace {

constexpr AttrInfo kAttrSchema[kAttrCount] = {
    {"axis", "integer", 0},
    {"batchDims", "integer", 1},
    {"count", "integer", 2},
    {"bounds", "error|fromEnd|clamp|skip", 3},
    {"reduce", "replace|sum|prod|min|max|mean", 4},
    {"dtype", "dtype", 5},
    {"includeSelf", "boolean", 6},
    {"allowZero", "boolean", 7},
    {"keepDims", "boolean", 8},
    {"deterministic", "boolean", 9},
    {"transposeA", "boolean", 10},
    {"transposeB", "boolean", 11},
    {"fill", "number", 12},
    {"fillRemainder", "number", 13},
    {"shape", "shape", 0},
    {"xShape", "shape", 0},
    {"yShape", "shape", 1},
    {"axes", "list", 1},
    {"perm", "list", 1},
    {"begin", "list", 2},
    {"end", "list", 3},
    {"steps", "list", 4},
};

}  // namespace

const AttrInfo& InfoOf(Attr attr) { return kAttrSchema[static_cast<int>(attr)]; }

int64_t Attrs::Integer(Attr attr, int fallback) const {
  return static_cast<int64_t>(Number(attr, fallback));
}

Attrs& Attrs::SetList(Attr attr, const Dims& list) {
  given |= SetOf(attr);
  lists[InfoOf(attr).slot] = list;
  return *this;
}

}  // namespace strew
