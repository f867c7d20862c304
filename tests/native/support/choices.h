// The decisions that make up a test case, read from a fuzzer's bytes or drawn from a seed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

namespace strew::test {

// SplitMix64, so that a seed means the same with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t Next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  uint64_t Below(uint64_t limit) { return limit == 0 ? 0 : Next() % limit; }

 private:
  uint64_t state_;
};

class Choices {
 public:
  // Past the last byte every choice is the first, which callers make the plainest.
  explicit Choices(std::span<const uint8_t> bytes) : bytes_(bytes), random_(0) {}
  explicit Choices(uint64_t seed) : random_(seed), is_seeded_(true) {}

  uint8_t Byte() {
    if (is_seeded_) return static_cast<uint8_t>(random_.Next());
    return position_ < bytes_.size() ? bytes_[position_++] : 0;
  }
  // `limit` is from 1 to 256.
  int Below(size_t limit) { return static_cast<int>(Byte() % limit); }
  int Between(int least, int most) { return least + Below(most - least + 1); }
  bool OneIn(int odds) { return Below(odds) == odds - 1; }
  template <class T>
  T Among(std::initializer_list<T> values) {
    return values.begin()[Below(values.size())];
  }

 private:
  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
  Random random_;
  bool is_seeded_ = false;
};

}  // namespace strew::test
