// How JavaScript and C++ trade arguments and failures. A call crosses once, with integers only;
// everything else is in one block at a fixed address.
#pragma once

#include <cstdint>
#include <new>

#include "core/error.h"
#include "core/tensor.h"
#include "ops/op.h"

namespace strew::bindings {

// web/runtime/wasm.ts knows this layout. A tensor's handle is its address.
struct Exchange {
  static constexpr int kInlineInputs = 4;

  Attrs attrs;
  Tensor* outputs[kMaxOutputs] = {};
  // `inline_inputs`, or a longer list in the storage of a tensor.
  const Tensor* const* inputs = nullptr;
  const Tensor* inline_inputs[kInlineInputs] = {};
};
extern Exchange exchange;

inline Call ExchangedCall(size_t input_count) {
  return {{exchange.inputs, input_count}, exchange.attrs};
}

// Hands tensors to JavaScript, which frees each with `release`. All of them or none.
void Publish(Tensor* tensors, int count);

template <class T = Tensor>
T& FromHandle(uintptr_t handle) {
  return *reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

// Keeps the exception in flight for `failureMessage`, and returns its Code.
int NoteFailure() noexcept;

// Returns 0, or the Code of the failure. No exception may cross into JavaScript.
template <class Body>
int Guard(const Body& body) noexcept {
  try {
    body();
    return 0;
  } catch (...) {
    return NoteFailure();
  }
}

}  // namespace strew::bindings
