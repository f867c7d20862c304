#include <gtest/gtest.h>

#include <memory>
#include <vector>

#include "support/checks.h"

namespace strew::test {
namespace {

std::optional<Code> CodeOf(const auto& body) {
  const std::optional<Error> error = ErrorOf(body);
  return error ? std::optional(error->code) : std::nullopt;
}

TEST(Shapes, WhoseProductWouldWrapAreRefused) {
  constexpr int64_t k2To31 = int64_t{1} << 31;
  for (const Shape& shape :
       {Shape{65536, 65536}, Shape{k2To31, k2To31}, Shape{0, k2To31}, Shape{65536, 0, 65536},
        Shape{256, 256, 256, 256, 256, 256, 256, 256}}) {
    EXPECT_EQ(CodeOf([&] { Tensor::Allocate(DType::kBool, shape); }), Code::kMemory)
        << Format("{}", shape).c_str();
  }
  EXPECT_EQ(CodeOf([] { CheckShape({kMaxDim, 2}); }), std::nullopt);
}

TEST(Shapes, StopAtTheLargestRank) {
  EXPECT_EQ(CodeOf([] { Shape{1, 1, 1, 1, 1, 1, 1, 1, 1}; }), Code::kShape);
}

TEST(Buffers, OfFourGibibytesAreRefused) {
  EXPECT_EQ(CodeOf([] { Tensor::Allocate(DType::kFloat64, {1 << 29}); }), Code::kMemory);
}

TEST(Buffers, CountOnceWhenShared) {
  const uint64_t before = BytesInUse();
  Buffer first = Buffer::Allocate(100);
  Buffer second = first;
  first = {};
  EXPECT_EQ(BytesInUse(), before + 100);
  second = {};
  EXPECT_EQ(BytesInUse(), before);
}

TEST(Buffers, MayReachTheLimitButNotPassIt) {
  const MemoryLimit limit(100);
  EXPECT_EQ(CodeOf([] { Buffer::Allocate(100); }), std::nullopt);
  EXPECT_EQ(CodeOf([] { Buffer::Allocate(101); }), Code::kMemory);
}

TEST(Messages, HoldIntegersOfAnySize) {
  EXPECT_EQ(Format("{} {} {}", INT64_MIN, UINT64_MAX, Shape{kUnknown, 3}),
            "-9223372036854775808 18446744073709551615 [null, 3]");
}

TEST(BufferCache, KnowsWhichSerialsAreAliveAmongMany) {
  struct Empty final : BufferCache {
    void Shed() override {}
  };
  std::vector<std::unique_ptr<Empty>> caches(30000);
  for (auto& cache : caches) cache = std::make_unique<Empty>();
  const uint32_t first = caches[0]->serial();
  for (size_t at = 0; at < caches.size(); at += 3) caches[at].reset();
  for (uint32_t at = 0; at < caches.size(); ++at) {
    ASSERT_EQ(BufferCache::IsAlive(first + at), at % 3 != 0);
  }
}

}  // namespace
}  // namespace strew::test
