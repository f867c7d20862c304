#include "ops/attrs.h"

namespace strew {
namespace {

#define STREW_INFO(enumerator, name, ...) {name, AttrKind::__VA_ARGS__},
constexpr AttrInfo kInfos[] = {STREW_SCALAR_ATTRS(STREW_INFO) STREW_LIST_ATTRS(STREW_INFO)};
#undef STREW_INFO

constexpr Dims kEmptyList;

}  // namespace

const AttrInfo& InfoOf(Attr attr) { return kInfos[static_cast<int>(attr)]; }

int64_t Attrs::Integer(Attr attr, int fallback) const {
  return static_cast<int64_t>(Number(attr, fallback));
}

const Dims& Attrs::List(Attr attr) const {
  return Has(attr) ? lists[static_cast<int>(attr) - kScalarAttrCount] : kEmptyList;
}

Attrs& Attrs::SetList(Attr attr, const Dims& list) {
  given |= SetOf(attr);
  lists[static_cast<int>(attr) - kScalarAttrCount] = list;
  return *this;
}

}  // namespace strew
