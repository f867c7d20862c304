// Suites that run once for each op in the registry.
#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "ops/registry.h"

namespace strew::test {

class OpTest : public testing::TestWithParam<const OpDef*> {
 protected:
  static const OpDef& op() { return *GetParam(); }

  // From the name, so that ops draw different cases, and a new op leaves the others' alone.
  static uint64_t Seed(int round) {
    uint64_t seed = static_cast<uint64_t>(round);
    for (const char letter : std::string_view(op().name)) seed = seed * 131 + letter;
    return seed;
  }
};

}  // namespace strew::test

#define STREW_FOR_EVERY_OP(Suite)                                                        \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(AllOps().begin(), AllOps().end()), \
                           [](const auto& info) { return info.param->name; })
