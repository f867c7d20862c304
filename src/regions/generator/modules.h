// The modules that the generator has printed, and the host that compiles and runs them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/array.h"

namespace strew::generator {

enum class Outcome : int32_t { kRefused = -1, kFailed = 0, kDone = 1 };

// Runs a module's function (see loop.h) on the calling thread. Each thread keeps one instance for
// each `slot`, and compiles `code` when the slot's `serial` is new to it.
using Host = Outcome (*)(size_t slot, uint32_t serial, const uint8_t* code, size_t code_size,
                         uint8_t* const* addresses, const uint32_t* arguments, size_t rows);

// Native builds have no host, so they always interpret.
void SetHost(Host host);
// False if there is no host, or once it has refused to compile, as workerd does.
bool CanCompile();

// A hold on a cached module. Sizes and numbers are arguments, so regions of one structure print the
// same code, and share its module.
class [[clang::trivial_abi]] Module {
 public:
  // It is empty if the cache is full of modules that are in use.
  explicit Module(Array<uint8_t> code);
  Module(Module&& other) noexcept : slot_(std::exchange(other.slot_, kNoSlot)) {}
  Module& operator=(Module&& other) = delete;
  ~Module();

  explicit operator bool() const { return slot_ != kNoSlot; }
  // Any thread may call this.
  Outcome Run(uint8_t* const* addresses, const uint32_t* arguments, size_t rows) const;

 private:
  static constexpr size_t kNoSlot = SIZE_MAX;

  size_t slot_ = kNoSlot;
};

}  // namespace strew::generator
